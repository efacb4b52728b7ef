"""Clients for the places that take a file: object stores, FTP and SFTP."""
