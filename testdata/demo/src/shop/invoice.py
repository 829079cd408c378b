"""An order as the customer reads it."""

import textwrap

from shop.orders import Order


def render(order: Order) -> str:
    lines: list[str] = []
    for isbn, count in order.copies.items():
        book = order.catalog.find(isbn)
        lines.append(f"{count} x {book.title}")
    lines.append(f"Total: {order.total()}")
    return "\n".join(lines)


def number(year: int, serial: int) -> str:
    # A type error that is here before either patch, so neither is blamed for it.
    return year + f"-{serial:04}"
