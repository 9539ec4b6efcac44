"""Which camera took each file, and when: by a manifest, a pattern, its path or its header."""
