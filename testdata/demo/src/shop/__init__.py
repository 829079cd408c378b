"""A bookshop's orders and invoices."""
