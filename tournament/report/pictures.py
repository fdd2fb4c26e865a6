"""What the pages know about plots. It does not load matplotlib, which is slow to import."""

from dataclasses import dataclass

# Okabe and Ito's colours, less yellow and black; line styles tell them apart a second time.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")


@dataclass(frozen=True)
class Plot:
    path: str
    title: str
    svg: bytes
