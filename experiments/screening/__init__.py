"""Screen raw titles and abstracts from a few known papers, beside ASReview."""
