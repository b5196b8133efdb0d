"""What notes say of the outside world, and how that stands to mail, chats, calendars and money."""
