"""Draw ratios as panels of horizontal bars, in SVG."""

from html import escape

Series = dict[str, list[float]]  # A ratio for each row, by the name of the series.

COLOURS = ("#1f5fa8", "#e69f00")
LABELS, PANEL, GAP, TOP, ROW = 120, 200, 44, 78, 30


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(words)}</text>'


def panel(left: float, title: str, series: Series, rows: int) -> list[str]:
    unit = PANEL / max(1.0, *(ratio for ratios in series.values() for ratio in ratios))
    bottom, thickness = TOP + rows * ROW, (ROW - 8) / len(series)
    parts = [
        text(left, TOP - 28, title, 'font-weight="bold"'),
        f'<path d="M{left} {TOP - 4}V{bottom}" stroke="#444"/>',
        f'<path d="M{left + unit:.1f} {TOP - 4}V{bottom}" stroke="#999" stroke-dasharray="4 3"/>',
        text(left + unit, bottom + 16, "ONNX Runtime", 'text-anchor="middle" fill="#666"'),
    ]
    for i, (name, ratios) in enumerate(series.items()):
        parts.append(text(left + i * PANEL / 2, TOP - 11, f"■ {name}", f'fill="{COLOURS[i]}"'))
        for row, ratio in enumerate(ratios):
            top, width = TOP + row * ROW + 3 + i * thickness, ratio * unit
            size = f'width="{width:.1f}" height="{thickness - 1:.1f}"'
            parts.append(f'<rect x="{left}" y="{top:.1f}" {size} fill="{COLOURS[i]}"/>')
            parts.append(text(left + width + 3, top + thickness / 2 + 3, f"{ratio:.2f}", 'font-size="10"'))
    return parts


def draw(title: str, rows: list[str], panels: dict[str, Series]) -> str:
    width, height = LABELS + len(panels) * (PANEL + GAP), TOP + len(rows) * ROW + 28
    size = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(8, 22, title, 'font-size="14"'),
    ]
    parts += [text(LABELS - 8, TOP + (i + 0.6) * ROW, row, 'text-anchor="end"') for i, row in enumerate(rows)]
    for i, (name, series) in enumerate(panels.items()):
        parts += panel(LABELS + i * (PANEL + GAP), name, series, len(rows))
    return "\n".join([*parts, "</svg>\n"])
