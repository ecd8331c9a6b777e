"""Data work in a confined session, with pandas and matplotlib.

usage: python examples/sales.py OUTPUT_FOLDER
"""

import sys
from pathlib import Path

import hognose


def main(output: Path) -> None:
    sandbox = hognose.Sandbox(data=Path(__file__).parent / "data", workspace=output / "workspace")
    with sandbox.session(prelude="import pandas as pd, matplotlib.pyplot as plt", modules=["pandas", "matplotlib"]) as session:
        for code in [
            "sales = pd.read_csv('data/sales.csv'); sales.head(3)",
            "totals = sales.groupby('region')['amount'].sum(); totals.to_csv('totals.csv')",
            "figure, axes = plt.subplots(); axes.bar(totals.index, totals)",
            "sales.to_csv('data/x.csv')",
        ]:
            execution = session.run(code)
            print(f">>> {code}", *execution.stdout.splitlines(), *execution.stderr.splitlines()[-1:], sep="\n")
        print(session.get_global("totals"))
        session.save_figure("figure", output / "totals.png")


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)
