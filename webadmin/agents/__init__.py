"""The endpoints for programs that do not pass through Django: the WebSocket and MCP."""
