"""Build the graphs and train the adapters that the package ships. Only this needs PyTorch."""
