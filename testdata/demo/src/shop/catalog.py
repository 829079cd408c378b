"""What the shop sells."""

from dataclasses import dataclass
from decimal import Decimal


@dataclass(frozen=True)
class Book:
    isbn: str
    title: str
    price: Decimal


class Catalog:
    def __init__(self, books: list[Book]) -> None:
        self._by_isbn = {book.isbn: book for book in books}

    def find(self, isbn: str) -> Book:
        return self._by_isbn[isbn]
