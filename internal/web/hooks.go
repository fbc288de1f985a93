package web

import (
	"bytes"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/crowd"
	"github.com/findingsync/findingsync/internal/report"
)

const (
	maxDelivery = 2 << 20
	// A body must be held whole before its signature can be checked. So that strangers cannot
	// fill the memory, only largeAtOnce bodies are read beyond smallDelivery at a time.
	smallDelivery = 128 << 10
	largeAtOnce   = 8
	largeWait     = 4 * time.Second
)

var errCrowded = errors.New("too many large deliveries at once")

// hooks takes the trackers' deliveries. Their signature is all that guards it, whatever the Host.
type hooks struct {
	find    func(connection string) func(http.Header, []byte) error
	metrics *Metrics
	log     *slog.Logger
	large   chan struct{}
}

func (h hooks) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := strings.TrimSuffix(r.PathValue("name"), "/")
	receive := h.find(name)
	if receive == nil {
		http.Error(w, "No tracker of this name has a webhook_secret. The address is /hooks/NAME, with NAME spelt as in the config's trackers.NAME.webhook_secret.", http.StatusNotFound)
		return
	}
	err := h.read(w, r, receive)
	result, status, text := "accepted", http.StatusAccepted, "accepted"
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case errors.Is(err, report.ErrNotSigned):
		result, status, text = "refused", http.StatusUnauthorized, "The signature is wrong or missing. Give the webhook the secret that is in webhook_secret."
	case tooLarge:
		result, status, text = "too_large", http.StatusRequestEntityTooLarge, "A delivery may have 2 MiB. Polling will find this change."
	case err != nil:
		result, status, text = "failed", http.StatusServiceUnavailable, "The delivery could not be taken now. Polling will find this change."
	}
	// Anyone can cause these lines, so they are not warnings. Status and the metrics show what keeps failing.
	h.log.Debug("delivery", "connection", name, "result", result, "error", err)
	if h.metrics != nil {
		h.metrics.deliveries.WithLabelValues(name, result).Inc()
	}
	http.Error(w, text, status)
}

// read passes the request's body to receive.
func (h hooks) read(w http.ResponseWriter, r *http.Request, receive func(http.Header, []byte) error) error {
	if r.ContentLength > maxDelivery {
		return &http.MaxBytesError{Limit: maxDelivery}
	}
	var body bytes.Buffer
	from := http.MaxBytesReader(w, r.Body, maxDelivery)
	if err := awaitBody(r, &body, io.LimitReader(from, smallDelivery)); err != nil {
		return err
	}
	if body.Len() == smallDelivery {
		resume := awaitCaller(r)
		select {
		case h.large <- struct{}{}:
			defer func() { <-h.large }()
		case <-time.After(largeWait):
			return errCrowded
		}
		resume()
		if err := awaitBody(r, &body, from); err != nil {
			return err
		}
	}
	return receive(r.Header, body.Bytes())
}

func awaitBody(r *http.Request, into *bytes.Buffer, from io.Reader) error {
	defer awaitCaller(r)()
	_, err := into.ReadFrom(from)
	return err
}

// awaitCaller lets a crowded server close the request's connection, until resume is called.
func awaitCaller(r *http.Request) (resume func()) {
	conn, limited := r.Context().Value(connKey{}).(net.Conn)
	if !limited {
		return func() {}
	}
	return crowd.Await(conn)
}
