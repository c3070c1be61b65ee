"""All that a relay has seen. Requests are read late, so that none is parsed on its way to the provider."""

import json
import threading
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from field_test import limits
from field_test.records.model_call import Ending, ModelCall
from field_test.records.trajectory import Trajectory
from field_test.relay import prices
from field_test.relay.call import Asked, Call
from field_test.relay.conversations import Conversations, ModelConversation
from field_test.relay.route import is_local
from field_test.relay.shown import ShownText
from field_test.relay.trajectory import Turns, Words
from field_test.relay.wire.base import Prompt
from field_test.store.redaction import Redactor


@dataclass
class _OpenCall:
    """A call whose request has been read."""

    call: Call
    conversation: ModelConversation | None = None
    model: str | None = None  # as the request names it
    record: ModelCall | None = None  # once the call has ended, and has been priced


class Journal:
    """Turns calls into records, a trajectory and the text that the model was shown. `url` decides the prices."""

    def __init__(self, url: str, redactor: Redactor) -> None:
        self._url = url
        self._epoch = time.monotonic()
        self._arriving = threading.Lock()  # apart from the other, so that a new call never waits for a parser
        self._reading = threading.RLock()
        self._unread: deque[tuple[Call, bytes]] = deque()
        self._entries: list[_OpenCall] = []
        self._under_way: list[Call] = []
        self._conversations = Conversations()
        self._turns = Turns(redactor)
        self._shown_with_tools = ShownText()
        self._shown_without_tools = ShownText()
        self._problems: dict[str, int] = {}  # and the first call that had each
        self.count = 0

    def elapsed(self) -> float:
        """Tell the time on the clock of the calls' `offset`."""
        return time.monotonic() - self._epoch

    def open(self, asked: Asked, body: bytes) -> Call:
        """Begin a call."""
        with self._arriving:
            self.count += 1
            call = Call(self.count, asked, self._epoch)
            self._unread.append((call, body))
        return call

    def catch_up(self) -> None:
        """Read the requests that have arrived, in their order, and the answers that have ended."""
        with self._reading:
            while self._unread:
                call, body = self._unread.popleft()
                self._entries.append(self._read_request(call, body))
                self._under_way.append(call)
            for call in [call for call in self._under_way if call.has_ended]:
                self._under_way.remove(call)
                self._read_answer(call)

    def calls(self) -> tuple[ModelCall, ...]:
        with self._reading:
            self.catch_up()
            return tuple(map(self._record, self._entries))

    def trajectory(self, name: str) -> Trajectory:
        """Build a trajectory from the calls. Ask once the agent has ended."""
        with self._reading:
            self.catch_up()
            for call in self._under_way:
                if call.is_answered:  # the agent has it all, though the provider has yet to hang up
                    call.end(Ending.COMPLETE)
            return self._turns.trajectory(name, self.calls())

    def words(self, after: int = 0) -> Words:
        """Give the model's own words to the user, leaving out the first `after` calls. Ask after `trajectory`."""
        with self._reading:
            return self._turns.words(self.calls()[after:])

    def shown(self) -> Iterator[str]:
        """Give the text that reached the model in the conversation and in subagents', other than the model's own."""
        self.catch_up()
        if self._conversations.has_tools:
            return self._shown_with_tools.pieces()
        return self._shown_without_tools.pieces()

    def shown_aside(self) -> Iterator[str]:
        """Give the text that reached a model in side calls, such as a page that was only summarised."""
        self.catch_up()
        if self._conversations.has_tools:
            return self._shown_without_tools.pieces()
        return iter(())

    def has_read_everything(self) -> bool:
        """Say whether text that is not in `shown` or `shown_aside` is sure not to have reached a model."""
        self.catch_up()
        return not (self._problems or self._shown_with_tools.overflowed or self._shown_without_tools.overflowed)

    def notes(self, on_prices: bool = True) -> list[str]:
        with self._reading:
            unpriced = prices.unpriced(self.calls()) if on_prices else []
            notes = [f"model call {number}: {problem}" for problem, number in self._problems.items()]
        for model in sorted({call.model or "the model" for call in unpriced if call.tokens}):
            notes.append(f"no price is known for {model}, so its calls count toward no cost limit")
        if any(call.tokens is None for call in unpriced):
            notes.append("some answers did not say how many tokens they took, so they count toward no cost limit")
        if self._shown_with_tools.overflowed or self._shown_without_tools.overflowed:
            notes.append(f"only {limits.size(limits.SEARCHED_OUTPUT)} of what the model was sent was searched")
        return notes

    def close(self) -> None:
        """End the calls that are under way, and let go of the text."""
        with self._reading:
            self.catch_up()
            for call in self._under_way:
                call.end(Ending.GATE_CLOSED)
            self._shown_with_tools.close()
            self._shown_without_tools.close()

    def _read_request(self, call: Call, body: bytes) -> _OpenCall:
        wire = call.asked.wire
        if wire is None:
            return _OpenCall(call)
        entry = _OpenCall(call)
        try:
            prompt = wire.read_prompt(call.asked.path, json.loads(body))
            entry.conversation = self._conversations.place(prompt, call.asked.subagent)
            self._keep(entry, entry.conversation, prompt)
        except Exception as error:  # a format may change under us, and that must not cost the attempt
            self._problems.setdefault(f"the relay could not read the request ({type(error).__name__})", call.number)
            entry.conversation = entry.conversation or self._conversations.place(None, None)
        return entry

    def _keep(self, entry: _OpenCall, conversation: ModelConversation, prompt: Prompt) -> None:
        if isinstance(prompt.model, str):
            entry.model = prompt.model[:200]
        if entry.call.asked.is_forwarded:
            shown = self._shown_with_tools if conversation.offers_tools else self._shown_without_tools
            shown.add(prompt)
        if conversation.offers_tools or not self._conversations.has_tools:  # otherwise it is a side call for good
            self._turns.add_prompt(entry.call.number, conversation.number, prompt)

    def _read_answer(self, call: Call) -> None:
        reader, call.reader = call.reader, None  # the record is final, so the text need not be held any longer
        if reader is None:
            return
        if reader.problem:
            self._problems.setdefault(reader.problem, call.number)
        try:
            self._turns.add_reply(call.number, reader.reply)
        except Exception as error:  # as for a request
            self._problems.setdefault(f"the answer is not in the trajectory ({type(error).__name__})", call.number)

    def _record(self, entry: _OpenCall) -> ModelCall:
        has_ended = entry.call.has_ended
        record = entry.record or self._complete(entry)
        role = self._conversations.role_of(entry.conversation)
        if record.role is not role:
            record = record.replace(role=role)
        if has_ended:
            entry.record = record
        return record

    def _complete(self, entry: _OpenCall) -> ModelCall:
        """Add to a call's own record what its request says, and its price."""
        record = entry.call.record()
        cost = None
        for model in (record.model, entry.model):
            if cost is None and model and record.tokens:
                cost = prices.cost_of(record.tokens, model, self._url, record.billing)
        if cost is None and record.wire and is_local(self._url):  # a model that has a price may be behind a gateway
            cost = 0.0
        record = record.replace(model=record.model or entry.model, cost_usd=cost)
        if entry.conversation is None:
            return record
        return record.replace(conversation=entry.conversation.number, offers_tools=entry.conversation.offers_tools)
