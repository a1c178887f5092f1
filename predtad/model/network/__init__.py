"""A small convolutional network along the genome, whose errors differ from those of the trees."""
