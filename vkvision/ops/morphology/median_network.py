"""Compare-and-exchange steps that find the median of a window, as text for the fast shaders."""

from functools import cache

Exchange = tuple[int, int]  # the first of these places gets the lesser value


@cache
def median_network(height: int, width: int) -> tuple[list[Exchange], int]:
    """Return the steps for a window that is held column by column, and the place where its median ends up."""
    steps: list[Exchange] = []

    def merge(first: list[int], second: list[int]) -> list[int]:
        """Batcher's odd-even merge. Each list holds places, in the order of their values."""
        if not first or not second:
            return first + second
        if len(first) == len(second) == 1:
            steps.append((first[0], second[0]))
            return first + second
        (lowest, *evens), odds = merge(first[::2], second[::2]), merge(first[1::2], second[1::2])
        pairs = list(zip(odds, evens, strict=False))
        steps.extend(pairs)
        return [
            lowest,
            *(place for pair in pairs for place in pair),
            *odds[len(pairs) :],
            *evens[len(pairs) :],
        ]

    def merge_all(lists: list[list[int]]) -> list[int]:
        half = 1 << (len(lists) - 1).bit_length() >> 1
        return merge(merge_all(lists[:half]), merge_all(lists[half:])) if half else lists[0]

    columns = [merge_all([[x * height + y] for y in range(height)]) for x in range(width)]
    median = merge_all(columns)[height * width // 2]

    needed, kept = {median}, []
    for step in reversed(steps):
        if needed.intersection(step):
            needed.update(step)
            kept.append(step)
    return kept[::-1], median


def network_source(height: int, width: int) -> str:
    """Return the include <network>."""
    steps, median = median_network(height, width)
    return "".join(f"ORDER({low}, {high})\n" for low, high in steps) + f"return w[{median}];\n"
