package notify

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/findingsync/findingsync/internal/transport"
	"github.com/findingsync/findingsync/trackers"
	"golang.org/x/time/rate"
)

// poster is what the channels over HTTP share.
type poster struct {
	Settings
	// locate reads and checks the address.
	locate func(Settings) (*url.URL, error)
	// pace may be nil.
	pace *rate.Limiter

	mu sync.Mutex
	// client reaches only origin, which changes if the address's file does.
	client *http.Client
	origin string
}

// chatPace is what Slack and Teams allow: a message a second, after a short burst.
func chatPace() *rate.Limiter { return rate.NewLimiter(1, 5) }

// webAddress reads the url of a channel over HTTP.
func (s Settings) webAddress(example string) (*url.URL, error) {
	u, err := s.address(example, "https", "http")
	if err == nil && u.Scheme == "http" && !s.AllowHTTP && !transport.IsLoopback(u.Hostname()) {
		return nil, badValue{"url", "is plain http, which would expose it and the messages", "use https, or set allow_http: true"}
	}
	return u, err
}

// object is a part of a JSON body.
type object = map[string]any

func encode(body any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(body) // Strings, numbers and times cannot fail.
	return bytes.TrimSpace(out.Bytes())
}

// post sends a JSON body to the channel's address.
func (p *poster) post(ctx context.Context, header http.Header, body []byte) error {
	u, err := p.locate(p.Settings)
	if err != nil {
		return unusable(err)
	}
	return p.postTo(ctx, u, header, body)
}

func (p *poster) postTo(ctx context.Context, u *url.URL, header http.Header, body []byte) error {
	if p.pace != nil {
		time.Sleep(p.pace.Reserve().Delay())
	}
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	client, clientErr := p.clientFor(u)
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, u.String(), bytes.NewReader(body))
	if cmp.Or(err, clientErr) != nil {
		return &Error{Fault: Lasting, Detail: "url is not a usable address", Remedy: "copy it again from the service"}
	}
	req.Header = header
	header.Set("Content-Type", "application/json")
	resp, err := client.Do(req)
	if err != nil {
		return unreachable(err)
	}
	defer resp.Body.Close()
	return judge(resp)
}

func (p *poster) clientFor(u *url.URL) (*http.Client, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if origin := u.Scheme + "://" + u.Host; origin != p.origin {
		client, err := transport.New(transport.Options{Root: origin, AllowHTTP: p.AllowHTTP, CACerts: p.CACerts, Base: p.Transport})
		if err != nil {
			return nil, err
		}
		p.client, p.origin = client, origin
	}
	return p.client, nil
}

// judge returns the failure that a reply stands for, or nil. The body is not quoted, since error pages repeat the address.
func judge(resp *http.Response) error {
	e := &Error{Fault: Lasting, Detail: strings.TrimSpace(fmt.Sprintf("it answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode)))}
	switch code := resp.StatusCode; {
	case code/100 == 2:
		return nil
	case code/100 == 3:
		e.Remedy = "no redirect is followed, so set url to the final address"
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		e.Remedy = "check url and secret, and that the sender is allowed to post there"
	case code == http.StatusBadRequest, code == http.StatusRequestEntityTooLarge, code == http.StatusUnprocessableEntity:
		e.Fault, e.Remedy = Refused, "check url and secret, and see the receiver's log for why it refuses the message"
	case code == http.StatusTooManyRequests:
		e.Fault, e.Remedy = Passing, "if that goes on, send fewer messages with events or match"
	case code == http.StatusRequestTimeout, code >= 500:
		e.Fault, e.Remedy = Passing, outageRemedy
	default:
		e.Remedy = "the address is wrong or may have been revoked, as when a chat channel is archived; put a current one in url"
	}
	e.RetryAfter, _ = trackers.RetryAfter(resp.Header)
	return e
}

// unreachable describes a failure to get a reply, in fixed words. The errors of net, net/http and crypto/tls all name the host.
func unreachable(err error) *Error {
	said := err.Error()
	if cause, ok := errors.AsType[*trackers.Error](err); ok {
		said = cause.Detail
	}
	if strings.Contains(said, "x509:") {
		return &Error{Fault: Lasting, Detail: "the server's certificate is not accepted", Remedy: "check that it is current and covers the host, and set ca_file for a private authority"}
	}
	if _, notTLS := errors.AsType[tls.RecordHeaderError](err); notTLS || strings.Contains(said, "does not speak TLS") {
		return &Error{Fault: Lasting, Detail: "the server does not speak TLS", Remedy: "check the scheme and port of url"}
	}
	detail := "the connection failed"
	for _, known := range []string{"connection refused", "no such host", "connection reset", "network is unreachable", "no route to host", "control character"} {
		if strings.Contains(said, known) {
			detail += ": " + known
		}
	}
	if errors.Is(err, context.DeadlineExceeded) || strings.Contains(said, "timeout") {
		detail = "it did not answer in time"
	}
	return &Error{Detail: detail, Remedy: outageRemedy}
}

func (s Settings) tlsConfig(host string) *tls.Config {
	return &tls.Config{ServerName: host, RootCAs: transport.TrustedRoots(s.CACerts), MinVersion: tls.VersionTLS12}
}

// Check connects to the server. None of these services has a request that tests an address without posting.
func (p *poster) Check(ctx context.Context) (string, error) {
	u, err := p.locate(p.Settings)
	if err != nil {
		return "", unusable(err)
	}
	if proxy, _ := http.ProxyFromEnvironment(&http.Request{URL: u}); proxy != nil || p.Transport != nil {
		return "its address is well formed, and is reached through a proxy", nil
	}
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	dial, port, tested := new(net.Dialer).DialContext, "80", "its server accepts connections"
	if u.Scheme == "https" {
		dial, port, tested = (&tls.Dialer{Config: p.tlsConfig(u.Hostname())}).DialContext, "443", tested+", with a valid certificate"
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port)))
	if err != nil {
		return "", unreachable(err)
	}
	_ = conn.Close()
	return tested, nil
}
