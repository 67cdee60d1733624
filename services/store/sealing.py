"""Keeps the secrets in a backup from whoever has the file but not its passphrase."""

import base64
import hashlib
import json
from contextlib import suppress

from hallwatch.floorplan.amending import SECRET_SECTIONS
from services.store.credentials import SCRYPT_COST

SEALED_COLUMNS = ("floorplan", "token", "contacts")
"""In whichever table. A floorplan holds contacts' URLs and brokers' passwords."""


class Seal:
    def __init__(self, passphrase: str, salt: str) -> None:
        from cryptography.fernet import Fernet  # Or every service would hold it, for nothing.

        n, r, p = SCRYPT_COST
        key = hashlib.scrypt(passphrase.encode(), salt=salt.encode(), n=n, r=r, p=p, dklen=32)
        self._fernet = Fernet(base64.urlsafe_b64encode(key))

    def close(self, text: str) -> str:
        return self._fernet.encrypt(text.encode()).decode()

    def open(self, sealed: str) -> str:
        from cryptography.fernet import InvalidToken

        try:
            return self._fernet.decrypt(sealed).decode()
        except InvalidToken:
            raise ValueError("not sealed with this passphrase") from None

    def close_cell(self, text: str) -> dict[str, str]:
        """The whole of it sealed, and beside that what can be restored without the passphrase."""
        public = ""
        with suppress(ValueError, AttributeError):  # Only a sound floorplan has a part that is no secret.
            public = json.dumps({key: it for key, it in json.loads(text).items() if key not in SECRET_SECTIONS})
        return {"public": public, "sealed": self.close(text)}
