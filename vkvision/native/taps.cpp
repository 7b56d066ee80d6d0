#include "taps.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace vkvision {
namespace {

// A double-double: the sum of two doubles, with about 104 bits (Dekker, "A floating-point technique for extending
// the available precision").
struct Pair {
    double high, low = 0;
};

Pair exact_sum(double a, double b) {
    const double sum = a + b, share = sum - a;
    return {sum, (a - (sum - share)) + (b - share)};
}

Pair exact_product(double a, double b) { return {a * b, std::fma(a, b, -(a * b))}; }

Pair operator+(Pair a, Pair b) {
    const Pair sum = exact_sum(a.high, b.high);
    return exact_sum(sum.high, sum.low + (a.low + b.low));
}

Pair operator*(Pair a, Pair b) {
    const Pair product = exact_product(a.high, b.high);
    return exact_sum(product.high, product.low + (a.high * b.low + a.low * b.high));
}

Pair operator/(Pair a, Pair b) {
    const double first = a.high / b.high;
    return exact_sum(first, (a + b * Pair{-first}).high / b.high);
}

// Everything is multiplied by this, which keeps the low words of small values from underflowing.
constexpr int HEADROOM = 400;
constexpr double ZERO_FROM = 746, UNDECIDED_FROM = 700;  // exp(-746) is under half of the least subnormal
constexpr double UNDECIDED = -1;
// The exponential is within 2^-100, and a squaring doubles that, up to 15 times. The recurrence multiplies it by x²,
// which is below 2^22, or below 2^15 / 2^squarings if there are any. The exact rule's own error is under 2^-87.
constexpr double RELATIVE_ERROR = 0x1p-68;

// Returns exp(-rate), for a rate below 200.
Pair decay(Pair rate) {
    int squarings = 0;
    for (; rate.high > 0x1p-4; squarings++) rate = {rate.high / 2, rate.low / 2};
    Pair sum{1};
    for (int n = 16; n > 0; n--) sum = Pair{1} + sum * rate / Pair{-static_cast<double>(n)};
    for (; squarings > 0; squarings--) sum = sum * sum;
    return sum;
}

double rounded(Pair scaled) {
    const double error = scaled.high * RELATIVE_ERROR, below = scaled.high + (scaled.low - error);
    return below == scaled.high + (scaled.low + error) ? std::ldexp(below, -HEADROOM) : UNDECIDED;
}

// The sum of doubles with one rounding, as Python's math.fsum gives it (Shewchuk, "Adaptive precision floating-point
// arithmetic and fast robust geometric predicates").
double correctly_rounded_sum(const std::vector<double>& terms) {
    std::vector<double> expansion;  // whose bits do not overlap; the smallest first
    expansion.reserve(8);
    for (double term : terms) {
        size_t kept = 0;
        for (const double component : expansion) {
            const Pair sum = exact_sum(term, component);
            if (sum.low != 0) expansion[kept++] = sum.low;
            term = sum.high;
        }
        expansion.resize(kept);
        expansion.push_back(term);
    }
    Pair sum{0};
    while (!expansion.empty() && sum.low == 0) {
        sum = exact_sum(sum.high, expansion.back());
        expansion.pop_back();
    }
    // What is left decides a tie.
    const bool beyond = !expansion.empty() && (sum.low < 0) == (expansion.back() < 0);
    const Pair other = exact_sum(sum.high, 2 * sum.low);
    return beyond && other.low == 0 ? other.high : sum.high;
}

double gain_of(std::vector<double> weights) {
    for (double& weight : weights) weight = std::abs(weight);
    return correctly_rounded_sum(weights);
}

}  // namespace

std::vector<double> bell(double sigma, int radius) {
    const auto middle = static_cast<size_t>(radius);
    std::vector<double> values(2 * middle + 1);
    values[middle] = 1;
    if (sigma < 0.02) return values;

    // With q = exp(-rate), each value is the last one times q^(2x - 1).
    const Pair rate = Pair{0.5} / exact_product(sigma, sigma);
    const bool steep = rate.high >= 200;  // it takes a size to have a neighbour at all
    Pair value{std::ldexp(1, HEADROOM)}, factor = steep ? Pair{0} : decay(rate);
    const Pair square = factor * factor;
    for (size_t x = 1; x <= middle; x++) {
        const double exponent = static_cast<double>(x * x) * rate.high;
        if (exponent > ZERO_FROM) break;
        value = value * factor;
        factor = factor * square;
        values[middle - x] = values[middle + x] = steep || exponent > UNDECIDED_FROM ? UNDECIDED : rounded(value);
    }
    return values;
}

std::optional<std::pair<std::vector<int64_t>, int>> fixed_point(const std::vector<double>& weights, double peak) {
    const size_t count = weights.size();
    std::vector<double> floors(count), remainders(count), errors(count);
    std::vector<size_t> order(count);
    double scale = 1;
    for (int shift = 0; shift < 62; shift++, scale *= 2) {
        double least_error = 0;  // with each tap rounded to the nearest
        for (size_t i = 0; i < count; i++) {
            const double scaled = weights[i] * scale;
            if (!(std::abs(scaled) < 0x1p52)) return std::nullopt;
            const auto truncated = static_cast<double>(static_cast<int64_t>(scaled));
            floors[i] = truncated > scaled ? truncated - 1 : truncated;
            remainders[i] = scaled - floors[i];
            least_error += std::min(remainders[i], 1 - remainders[i]);
        }
        if ((least_error - 0x1p-28) * peak * 8 > scale) continue;  // the margin is for the roundings in that sum

        const auto round_ups = static_cast<size_t>(std::floor(correctly_rounded_sum(remainders) + 0.5));
        std::iota(order.begin(), order.end(), 0);
        auto is_first = [&](size_t a, size_t b) { return std::pair(remainders[b], a) < std::pair(remainders[a], b); };
        std::nth_element(order.begin(), order.begin() + static_cast<std::ptrdiff_t>(round_ups), order.end(), is_first);
        for (size_t rank = 0; rank < round_ups; rank++) floors[order[rank]] += 1;
        for (size_t i = 0; i < count; i++) errors[i] = std::abs(floors[i] - weights[i] * scale);
        if (correctly_rounded_sum(errors) * peak * 8 <= scale)
            return std::pair(std::vector<int64_t>(floors.begin(), floors.end()), shift);
    }
    return std::nullopt;
}

std::optional<std::tuple<std::vector<int64_t>, std::vector<int64_t>, int, int>> fixed_separable(
    std::vector<double> column, std::vector<double> row, double divisor, double peak) {
    const double sum = gain_of(row), row_gain = sum == 0 ? 1 : sum, factor = row_gain / divisor;
    for (double& weight : row) weight /= row_gain;
    for (double& weight : column) weight *= factor;
    auto down = fixed_point(column, peak);
    if (!down) return std::nullopt;
    const double gain = std::max(gain_of(column), 1.0);  // what the column pass multiplies the row pass's errors by
    auto across = fixed_point(row, peak * gain);
    if (!across) return std::nullopt;

    int kept = 5;  // fraction bits between the passes
    while (std::ldexp(1, kept - 5) < std::nearbyint(gain)) kept++;
    kept = std::min(kept, across->second);
    return std::tuple(std::move(down->first), std::move(across->first), across->second - kept, down->second + kept);
}

}  // namespace vkvision
