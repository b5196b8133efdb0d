"""Mail, calendars, chats and the other sources."""
