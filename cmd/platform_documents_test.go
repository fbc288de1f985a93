package cmd

import (
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
	"golang.org/x/text/encoding/unicode"
)

func TestContentMayBeUTF16(t *testing.T) {
	rig := newPlatformRig(t, platformsim.Options{})
	saved, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("{\"text\": \"Größe\"}\r\n")
	if err != nil {
		t.Fatal(err)
	}
	rig.stdin = saved
	id := rig.id("documents", "create", "Release", "--content", "-")
	rig.prints(`content {"text":"Größe"}`, "documents", "show", id)
}
