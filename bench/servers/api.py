"""A shop's REST API, for both servers to stand in front of."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from fastapi import FastAPI, Query
from pydantic import BaseModel, Field

app = FastAPI(title="Shop")
State = Literal["open", "paid", "shipped", "cancelled"]
Limit = Annotated[int, Query(ge=1, le=100, description="The most to return.")]


class NewCustomer(BaseModel):
    name: str = Field(max_length=100)
    email: str
    phone: str | None = None


class Customer(NewCustomer):
    id: int


class Line(BaseModel):
    product: str
    quantity: int = Field(ge=1)
    cents: int


class NewOrder(BaseModel):
    customer_id: int
    lines: list[Line]
    note: str | None = None


class Order(NewOrder):
    id: int
    state: State
    placed: datetime


class NewRefund(BaseModel):
    cents: int = Field(ge=1)
    reason: str = Field(max_length=500)


class Refund(NewRefund):
    id: int
    order_id: int
    approved: bool


CUSTOMER = Customer(id=1, name="Ada", email="ada@example.com")
LINES = [Line(product="Kettle", quantity=1, cents=2500)]
PLACED = datetime(2030, 1, 7, 10, tzinfo=UTC)
ORDERS = [Order(id=n, customer_id=1, lines=LINES, state="paid", placed=PLACED) for n in range(10)]
REFUND = Refund(id=1, order_id=1, cents=100, reason="Late.", approved=False)


@app.get("/customers")
async def list_customers(name: str | None = None, limit: Limit = 20) -> list[Customer]:
    """Finds customers by a part of their name."""
    return [CUSTOMER]


@app.get("/customers/{customer_id}")
async def get_customer(customer_id: int) -> Customer:
    """Returns one customer."""
    return CUSTOMER


@app.post("/customers")
async def create_customer(customer: NewCustomer) -> Customer:
    """Adds a customer."""
    return CUSTOMER


@app.put("/customers/{customer_id}")
async def replace_customer(customer_id: int, customer: NewCustomer) -> Customer:
    """Changes a customer's details."""
    return CUSTOMER


@app.delete("/customers/{customer_id}", status_code=204)
async def delete_customer(customer_id: int) -> None:
    """Deletes a customer for good."""


@app.get("/orders")
async def list_orders(state: State | None = None, customer_id: int | None = None, limit: Limit = 20) -> list[Order]:
    """Finds orders, newest first."""
    return ORDERS[:limit]


@app.get("/orders/{order_id}")
async def get_order(order_id: int) -> Order:
    """Returns one order."""
    return ORDERS[0]


@app.post("/orders")
async def place_order(order: NewOrder) -> Order:
    """Places an order, and emails its customer."""
    return ORDERS[0]


@app.post("/orders/{order_id}/cancel")
async def cancel_order(order_id: int) -> Order:
    """Cancels an order that has not been shipped."""
    return ORDERS[0]


@app.get("/orders/{order_id}/refunds")
async def list_refunds(order_id: int) -> list[Refund]:
    """Returns an order's refunds."""
    return [REFUND]


@app.post("/orders/{order_id}/refunds")
async def request_refund(order_id: int, refund: NewRefund) -> Refund:
    """Asks for a refund, which someone must then approve."""
    return REFUND


@app.post("/refunds/{refund_id}/approve")
async def approve_refund(refund_id: int) -> Refund:
    """Pays a refund out."""
    return REFUND
