"""A service that can answer later, since our executor runs no coroutines."""

from collections.abc import Callable
from typing import Any


class DeferredService:
    """Holds a call until `answer`, unless `serve(request)` returns a reason to refuse it."""

    def __init__(
        self, node: Any, kind: Any, name: str, serve: Callable[[Any], str], **fields: Any
    ) -> None:
        self._kind = kind
        self._fields = fields  # each a function that gives a field of every response
        self._caller: Any = None
        service = node.create_service(kind, name, lambda asked, _: self._response(serve(asked)))
        self._send, service.send_response = service.send_response, self._hold

    @property
    def waiting(self) -> bool:
        return self._caller is not None

    def answer(self, failure: str = "", **fields: Any) -> None:
        if self.waiting:
            self._send(self._response(failure, **fields), self._caller)
            self._caller = None

    def _response(self, failure: str, **fields: Any) -> Any:
        usual = {name: read() for name, read in self._fields.items()}
        return self._kind.Response(success=not failure, message=failure, **usual, **fields)

    def _hold(self, response: Any, caller: Any) -> None:
        if response.success:
            self._caller = caller
        else:
            self._send(response, caller)
