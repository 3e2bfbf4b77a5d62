"""The decompositions, features and generative models, each beside a plain peer."""
