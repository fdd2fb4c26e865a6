"""The types that every other layer shares. Imports nothing from them."""
