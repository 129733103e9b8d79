"""The search for one law. `rounds` drives `best_first`, which starts from `seeds` and applies the
moves in `additions`, `products` and `mutations`. `shortlist` judges what it finds.
"""
