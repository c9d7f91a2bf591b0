"""OAP's own JSON: import, export and signed receipts."""
