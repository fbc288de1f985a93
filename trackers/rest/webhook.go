package rest

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"strings"
)

// Signed reports whether a signature is "sha256=" and the HMAC-SHA256 of a message under a secret, in hex.
// It compares in constant time. Nothing is signed under an empty secret.
func Signed(secret, signature string, message []byte) bool {
	digits, isSHA256 := strings.CutPrefix(signature, "sha256=")
	given, err := hex.DecodeString(digits)
	if secret == "" || !isSHA256 || err != nil {
		return false
	}
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(message)
	return hmac.Equal(given, mac.Sum(nil))
}

// SameSecret reports whether a delivery that is not signed carries the secret, which must not be empty.
// The time that it takes shows neither the secret nor its length.
func SameSecret(secret, given string) bool {
	a, b := sha256.Sum256([]byte(secret)), sha256.Sum256([]byte(given))
	return secret != "" && hmac.Equal(a[:], b[:])
}

// Payload returns the JSON of a webhook's delivery: the body itself or, if that is a form, its field "payload".
// It goes by the body, since no signature covers the Content-Type.
func Payload(body []byte) []byte {
	if !bytes.HasPrefix(body, []byte("payload=")) {
		return body
	}
	form, _ := url.ParseQuery(string(body)) // It leaves out a field that it cannot read.
	return []byte(form.Get("payload"))
}
