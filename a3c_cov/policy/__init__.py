"""The learned policy: embeddings, tree convolution, LSTM, heads and weight files."""
