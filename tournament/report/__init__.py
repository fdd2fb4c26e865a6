"""Leaderboards as tables, plots and a page. Users' text stays text in all of them."""
