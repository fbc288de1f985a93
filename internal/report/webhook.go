package report

import (
	"errors"
	"time"
)

// ErrNotSigned is the error for a delivery that does not prove the connection's webhook_secret.
var ErrNotSigned = errors.New("the delivery's signature is wrong or missing")

// Webhook has a connection's deliveries since the daemon started.
type Webhook struct {
	// LastDelivery is the latest with a good signature, and LastRefused the latest without.
	LastDelivery time.Time `json:"last_delivery,omitzero"`
	LastRefused  time.Time `json:"last_refused,omitzero"`
}
