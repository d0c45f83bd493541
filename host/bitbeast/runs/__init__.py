"""One evolution from start to end: its loop, its folder, and its champion."""
