"""Prices and charges, in pence."""


def income_tax(income: int, married: bool) -> int:
    """Return the tax on a year's income. The allowance tapers away at the top."""
    allowance = 1_257_000 + (126_000 if married else 0)
    if income > 10_000_000:
        allowance = max(0, allowance - (income - 10_000_000) // 2)
    taxable = income - allowance
    if taxable <= 0:
        return 0
    if taxable <= 3_770_000:
        return taxable // 5
    return 754_000 + (taxable - 3_770_000) * 2 // 5


def postage(grams: int, size: tuple[int, int, int], zone: str, tracked: bool = False) -> int:
    """Return the price of sending a parcel, whose size is in millimetres."""
    if grams <= 0 or min(size) <= 0:
        raise ValueError("empty parcel")
    if grams > 20_000 or sum(size) > 1500:
        raise ValueError("too large to post")
    price = 155 if grams <= 100 and min(size) <= 5 else 330 + 40 * (grams // 1000)
    if zone == "europe":
        price *= 2
    elif zone == "world":
        price *= 3
    elif zone != "home":
        raise ValueError("unknown zone")
    if tracked and price < 1000:
        price += 150
    return price


def ticket_order(adults: int, children: int, paid: int) -> str:
    """Check a payment for tickets at 1250 and 675 each."""
    if adults < 1 or children < 0:
        return "refused"
    if 1250 * adults + 675 * children == paid:
        return "family" if adults == 2 and children >= 2 else "paid"
    return "short" if 1250 * adults + 675 * children > paid else "change due"


def voucher_discount(code: str, total: int) -> int:
    """Return what a voucher such as `SAVE-15-UK` takes off."""
    if code == "WELCOME":
        return 500 if total >= 2000 else 0
    if code.startswith("SAVE-") and code.endswith("-UK") and len(code) == 10:
        percent = code[5:7]
        if percent.isdecimal() and int(percent) <= 50:
            return total * int(percent) // 100
    return 0


def basket_total(basket: dict[str, int], member: str | None) -> int:
    """Return the price of a basket. Apples are three for two, and tea with milk is cheaper."""
    prices = {"apple": 40, "milk": 95, "tea": 210}
    total = 0
    for item, count in basket.items():
        if item not in prices:
            raise KeyError(item)
        if item == "apple" and count >= 3:
            count -= count // 3
        total += prices[item] * count
    if "tea" in basket and "milk" in basket:
        total -= 30
    if member is not None and total > 5000:
        total -= total // 20
    return total


def energy_band(volts: float, amps: float, hours: float) -> str:
    """Pick the tariff for a load. A narrow band near 3 kW is for storage heaters."""
    if volts <= 0 or amps <= 0:
        return "idle"
    watts = volts * amps
    if 2999.5 < watts < 3000.5:
        return "night storage" if hours <= 7 else "storage"
    if watts * hours > 100_000:
        return "commercial"
    return "domestic"
