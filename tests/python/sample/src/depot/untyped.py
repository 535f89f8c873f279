"""No annotations, and strings with structure."""

import ipaddress
import json
import re
from datetime import datetime

_CODE = re.compile(r"(?P<area>[A-Z]{2})-(?P<number>\d{4})(?:/(?P<part>[a-f]+))?$")


class Node:
    def __init__(self, value):
        self.value = value
        self.next = None


def code(text):
    found = _CODE.match(text.strip())
    if not found:
        return "bad"
    if found["part"]:
        return "part"
    return "late" if int(found["number"]) == 7315 else "plain"


def setting(line):
    key, _, value = line.partition("=")
    if key.strip().lower() == "port" and value.isdigit() and int(value) > 1023:
        return "high"
    return "other"


def stamp(text):
    try:
        moment = datetime.strptime(text, "%d.%m.%Y %H:%M")
    except ValueError:
        return "bad"
    return "december" if moment.month == 12 else "other"


def message(raw):
    try:
        data = json.loads(raw)
    except ValueError:
        return "bad"
    if isinstance(data, dict) and data.get("type") == "ping":
        return "ping"
    return "other"


def host(text):
    try:
        return "local" if ipaddress.ip_address(text).is_loopback else "remote"
    except ValueError:
        return "bad"


def account(user):
    if user["age"] >= 65 and user["address"]["city"] == "Oslo":
        return "senior"
    return "admin" if "admin" in user.get("roles", []) else "plain"


def request(incoming):
    if incoming.method == "POST" and incoming.body_size() > 4096:
        return 413
    return 200


def window(spans, moment):
    """Return the span that holds a moment.

    :param spans: A list of pairs.
    :type moment: float
    """
    for start, stop in spans:
        if start < moment < stop and stop - start < 1:
            return start
    return None


def reachable(graph, start, goal):
    seen, stack = set(), [(start, 0)]
    while stack:
        node, steps = stack.pop()
        if node == goal:
            return "far" if steps > 1 else "near"
        if node not in seen:
            seen.add(node)
            stack.extend((other, steps + 1) for other in graph[node])
    return "no"


def third(node):
    count = 0
    while node is not None:
        count += 1
        if count == 3 and node.value == 14:
            return True
        node = node.next
    return False


def retry(action, attempts=3):
    for attempt in range(attempts):
        try:
            result = action()
        except TimeoutError:
            continue
        return "late" if attempt else result
    return None
