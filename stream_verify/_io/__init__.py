"""Where bytes come from. Only this layer knows about paths, links, archives and URLs."""
