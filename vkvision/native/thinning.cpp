#include "thinning.hpp"

#include <algorithm>
#include <cmath>

namespace vkvision {

std::vector<uint32_t> thinned(const int32_t* points, size_t count, double distance, size_t most) {
    // Kept points are chained by the hash of their cell in a grid. Links are indices into `kept`, plus 1.
    std::vector<uint32_t> kept, earlier, latest(2 * std::min(count, most) + 1);
    int64_t side = int64_t(std::clamp(std::ceil(distance), 1.0, 1e9));
    auto chain = [&](int64_t x, int64_t y) -> uint32_t& { return latest[uint64_t(y * 1000003 + x) % latest.size()]; };

    for (size_t index = 0; index < count && kept.size() < most; index++) {
        int64_t x = points[2 * index], y = points[2 * index + 1];
        bool crowded = false;
        for (int cell = 0; cell < 9 && !crowded; cell++) {
            uint32_t link = chain(x / side + cell % 3 - 1, y / side + cell / 3 - 1);
            for (; link && !crowded; link = earlier[link - 1]) {
                const int32_t* other = points + 2 * size_t(kept[link - 1]);
                double across = double(x - other[0]), down = double(y - other[1]);
                crowded = across * across + down * down < distance * distance;
            }
        }
        if (crowded) continue;
        uint32_t& head = chain(x / side, y / side);
        kept.push_back(uint32_t(index));
        earlier.push_back(head);
        head = uint32_t(kept.size());
    }
    return kept;
}

}  // namespace vkvision
