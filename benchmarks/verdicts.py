"""How often whole audits are wrong, by simulation."""

import numpy as np
import pandas as pd
from common import header, row

import evenhand as eh

RUNS = 600
CASES = {
    "2 × 2 groups of 15, equal rates": ([15] * 4, [0.4] * 4),
    "2 × 2 groups of 100, equal rates": ([100] * 4, [0.2] * 4),
    "3 × 2 groups of 5 to 3,000, equal rates": ([3000, 900, 60, 40, 12, 5], [0.3] * 6),
    "15 × 2 groups of 25, equal rates": ([25] * 30, [0.5] * 30),
    "20 × 2 groups of 50, equal rates": ([50] * 40, [0.5] * 40),
    "Local Law 144's example, equal rates": (
        [205, 190, 412, 385, 226, 164, 87, 32, 321, 295, 24, 17, 115, 98],
        [0.48] * 14,
    ),
    "2 × 2 groups of 300, one at 0.3 against 0.5": ([300] * 4, [0.3, 0.5, 0.5, 0.5]),
    "7 × 2 groups of 300, one at 0.3 against 0.5": ([300] * 14, [0.3] + [0.5] * 13),
}


def simulate(sizes, rates, rng):
    hits, cell = rng.binomial(sizes, rates), np.tile(np.arange(len(sizes)), 2)
    frame = pd.DataFrame(
        {
            "race": cell // 2,
            "sex": cell % 2,
            "hired": np.repeat([1, 0], len(sizes)),
            "n": np.r_[hits, sizes - hits],
        }
    )
    data = eh.audit(frame, ["race", "sex"], "hired=1", count="n").to_dict()
    table = data["tables"][-1]
    others = np.arange(len(sizes)) != table["best"]

    def covered(name, truths):
        ends = np.array([group[f"{name}_ci"] for group in table["groups"]], dtype=float)
        return (ends[:, 0] <= truths) & ~(ends[:, 1] < truths)

    best = rates[table["best"]]
    gaps, ratios = covered("parity_difference", rates - best), covered("impact_ratio", rates / best)
    return (
        data["verdict"] == "fails",
        covered("selection_rate", rates).mean(),
        gaps[others].mean(),
        ratios[others].mean(),
    )


if __name__ == "__main__":
    header(f"{RUNS} audits of", "Say `fails`", "Rate covered", "Gap covered", "Ratio covered")
    for name, case in CASES.items():
        rng = np.random.default_rng(0)
        row(
            name,
            *(
                f"{share:.1%}"
                for share in np.mean([simulate(*map(np.array, case), rng) for _ in range(RUNS)], axis=0)
            ),
        )
