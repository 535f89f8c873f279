"""Control logic, and objects whose behaviour depends on earlier calls."""


def may_take_off(fuel: float, crosswind: int, doors_shut: bool, cleared: bool, ice: bool) -> str:
    """Decide on a departure."""
    if not (doors_shut and cleared):
        return "hold"
    if crosswind > 35 or (ice and crosswind > 15):
        return "weather"
    if fuel < 1200.0:
        return "refuel"
    return "go"


def access(roles: set[str], owner: bool, hour: int) -> str:
    """Return what a user may do with a document."""
    if "banned" in roles:
        return "none"
    if "admin" in roles or (owner and "editor" in roles):
        return "write"
    if roles and 8 <= hour < 18:
        return "read"
    return "none"


def noughts_winner(board: list[list[int]]) -> int:
    """Return the player with a full row or column of a 3 by 3 board, or 0."""
    if len(board) != 3 or any(len(row) != 3 for row in board):
        raise ValueError("the board must be 3 by 3")
    for i in range(3):
        if board[i][0] != 0 and board[i][0] == board[i][1] == board[i][2]:
            return board[i][0]
        if board[0][i] != 0 and board[0][i] == board[1][i] == board[2][i]:
            return board[0][i]
    return 0


class CashMachine:
    """Pays out after the right PIN, and keeps the card after three wrong ones."""

    def __init__(self, balance: int) -> None:
        self._balance = balance
        self._failures = 0
        self._unlocked = False

    def enter_pin(self, pin: int) -> str:
        """Try a PIN."""
        if self._failures >= 3:
            return "card kept"
        if pin == 4071:
            self._failures = 0
            self._unlocked = True
            return "accepted"
        self._failures += 1
        return "wrong"

    def withdraw(self, amount: int) -> int:
        """Pay out in twenties, and return the balance that is left."""
        if not self._unlocked:
            raise PermissionError("enter the PIN first")
        if amount <= 0 or amount % 20 != 0:
            raise ValueError("only twenties")
        if amount > self._balance:
            raise ValueError("insufficient funds")
        self._balance -= amount
        return self._balance


class RecentCache:
    """Holds the two keys that were used last."""

    def __init__(self) -> None:
        self._entries: dict[str, int] = {}

    def put(self, key: str, value: int) -> str | None:
        """Store a value, and return the key that made room for it."""
        evicted = None
        if key in self._entries:
            del self._entries[key]
        elif len(self._entries) == 2:
            evicted = next(iter(self._entries))
            del self._entries[evicted]
        self._entries[key] = value
        return evicted

    def get(self, key: str) -> int | None:
        """Return a value, and count that as a use."""
        if key not in self._entries:
            return None
        self._entries[key] = self._entries.pop(key)
        return self._entries[key]
