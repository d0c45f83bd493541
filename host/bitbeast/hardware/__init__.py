"""Building bitstreams, programming boards, and finding out why one does not answer."""
