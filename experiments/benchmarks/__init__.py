"""Speed and memory beside a peer, one topic a module."""
