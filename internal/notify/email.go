package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	netmail "net/mail"
	"net/textproto"
	"net/url"
	"strconv"
	"strings"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/transport"
	"github.com/findingsync/findingsync/trackers"
	"github.com/wneessen/go-mail"
)

// email sends plain text through an SMTP server.
type email struct{ Settings }

func openEmail(s Settings) Channel { return email{s} }

func validateEmail(s Settings) (problems []trackers.Problem) {
	if _, err := netmail.ParseAddress(s.From); err != nil {
		problems = append(problems, trackers.Problem{Key: "from", What: "needs one mail address", Remedy: "write it like findingsync@acme.example"})
	}
	valid := len(s.To) > 0
	for _, to := range s.To {
		_, err := netmail.ParseAddress(to)
		valid = valid && err == nil
	}
	if !valid {
		problems = append(problems, trackers.Problem{Key: "to", What: "needs a list of mail addresses", Remedy: "write it like [security@acme.example]"})
	}
	_, _, err := email{s}.options()
	return append(problems, problemsOf(err)...)
}

// options says how to reach the server. TLS is required, unless the server is on this machine or starttls is false.
func (e email) options() (u *url.URL, options []mail.Option, err error) {
	if u, err = e.address("smtp://mail.example:587, or smtps://mail.example:465", "smtp", "smtps"); err != nil {
		return nil, nil, err
	}
	user, password, err := e.login(u)
	if err != nil {
		return nil, nil, err
	}
	local := transport.IsLoopback(u.Hostname())
	port, auth := "587", mail.SMTPAuthAutoDiscover
	switch {
	case password != "" && user == "":
		return nil, nil, badValue{"user", "missing", "name the account that the secret belongs to"}
	case u.Scheme == "smtps":
		port, options = "465", append(options, mail.WithSSL())
	case e.StartTLS != nil && !*e.StartTLS:
		if user != "" && !local {
			return nil, nil, badValue{"starttls", "is false, which would expose the password", "remove it, or use a relay that needs no login"}
		}
		auth, options = mail.SMTPAuthPlainNoEnc, append(options, mail.WithTLSPolicy(mail.NoTLS))
	case e.StartTLS != nil || !local || e.CACerts != "": // The library requires STARTTLS by default.
	case user == "": // A local relay often offers STARTTLS with a certificate that nobody could accept.
		options = append(options, mail.WithTLSPolicy(mail.NoTLS))
	default:
		auth, options = mail.SMTPAuthPlainNoEnc, append(options, mail.WithTLSPolicy(mail.TLSOpportunistic))
	}
	number, err := strconv.ParseUint(cmp.Or(u.Port(), port), 10, 16)
	if err != nil || number == 0 {
		return nil, nil, badValue{"url", "has no usable port", "give one from 1 to 65535"}
	}
	options = append(options, mail.WithPort(int(number)), mail.WithTimeout(Timeout), mail.WithHELO(e.domain()), mail.WithTLSConfig(e.tlsConfig(u.Hostname())))
	if user != "" {
		options = append(options, mail.WithSMTPAuth(auth), mail.WithUsername(user), mail.WithPassword(password))
	}
	return u, options, nil
}

// domain is the sender's. It stands where the library would put this machine's name.
func (e email) domain() string {
	from, err := netmail.ParseAddress(e.From)
	if err != nil {
		return "localhost"
	}
	return from.Address[strings.LastIndex(from.Address, "@")+1:]
}

// session connects and logs in, and then calls use.
func (e email) session(ctx context.Context, use func(*mail.Client) error) error {
	u, options, err := e.options()
	if err != nil {
		return unusable(err)
	}
	client, err := mail.NewClient(u.Hostname(), options...)
	if err == nil {
		err = client.DialWithContext(ctx)
	}
	if err == nil {
		err = use(client)
		_ = client.Close() // The mail has been accepted or not by now.
	}
	if err != nil {
		return mailFailure(err)
	}
	return nil
}

func (e email) Send(ctx context.Context, m Message) error {
	t, msg := compose(m, ListedPerKind), mail.NewMsg(mail.WithNoDefaultUserAgent())
	if errors.Join(msg.From(e.From), msg.To(e.To...)) != nil {
		return &Error{Fault: Lasting, Detail: "from or to is not a mail address", Remedy: "correct it"}
	}
	msg.Subject("[findingsync] " + t.subject())
	msg.SetBodyString(mail.TypeTextPlain, t.headline+"\n\n"+t.plain()+"\n")
	// Mailboxes drop a second mail with one Message-ID, so a resend keeps it, and other recipients get another.
	msg.SetMessageIDWithValue(m.ID + "." + marker.Key(e.To...) + "@" + e.domain())
	msg.SetBulk()
	msg.SetGenHeader("Auto-Submitted", "auto-generated")
	return e.session(ctx, func(client *mail.Client) error {
		if err := client.Send(msg); !msg.IsDelivered() { // An error can follow the delivery.
			return err
		}
		return nil
	})
}

func (e email) Check(ctx context.Context) (string, error) {
	return "its mail server accepts the connection, and the login if there is one", e.session(ctx, func(*mail.Client) error { return nil })
}

// mailFailure describes a failure by its reply code. The server's own words name addresses.
func mailFailure(err error) *Error {
	code, step, remedy, fault := 0, "the connection or the login", "check user and secret, and that this machine may relay", Lasting
	if reply, ok := errors.AsType[*textproto.Error](err); ok {
		code = reply.Code
	}
	if send, ok := errors.AsType[*mail.SendError](err); ok {
		code, step, remedy, fault = send.ErrorCode(), "the message", "see the server's log for why", Refused
		if send.Reason == mail.ErrSMTPMailFrom || send.Reason == mail.ErrSMTPRcptTo {
			step, remedy, fault = "the sender or a recipient", "check from, to and the login, since one refused recipient stops the mail for all", Lasting
		}
	}
	switch said := err.Error(); {
	case code >= 500:
		return &Error{Fault: fault, Detail: fmt.Sprintf("the mail server refused %s with code %d", step, code), Remedy: remedy}
	case code >= 400:
		return &Error{Detail: fmt.Sprintf("the mail server put off %s with code %d", step, code), Remedy: outageRemedy}
	case strings.Contains(said, "does not support STARTTLS"):
		return &Error{Fault: Lasting, Detail: "the mail server offers no STARTTLS", Remedy: "use smtps:// for port 465, or set starttls: false for a relay on a trusted network"}
	case strings.Contains(said, "does not support SMTP AUTH"), errors.Is(err, mail.ErrNoSupportedAuthDiscovered):
		return &Error{Fault: Lasting, Detail: "the mail server offers no usable way to log in", Remedy: "check the port, or remove user and secret"}
	}
	return unreachable(err)
}
