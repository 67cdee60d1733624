"""Every change to a site, for the command and HTTP alike. The store is the authority."""
