"""The Model Context Protocol: calling the tools of other servers, and serving ours."""
