"""What a customer has asked for."""

from dataclasses import dataclass, field
from decimal import Decimal

from shop.catalog import Catalog


@dataclass
class Order:
    catalog: Catalog
    copies: dict[str, int] = field(default_factory=dict)

    def add(self, isbn: str, count: int = 1) -> None:
        self.copies[isbn] = self.copies.get(isbn, 0) + count

    def total(self) -> Decimal:
        total = Decimal(0)
        for isbn, count in self.copies.items():
            total += self.catalog.find(isbn).price * count
        return total
