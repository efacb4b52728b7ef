"""What words mean: WordNet, word vectors and taxonomies."""
