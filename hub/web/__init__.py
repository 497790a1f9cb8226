"""The web app: its files, and the cookie that signs it in."""
