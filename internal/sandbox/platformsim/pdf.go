package platformsim

import (
	"fmt"
	"strings"
)

type pdf []byte

// renderPDF returns one A4 page with a line of Helvetica for each text.
func renderPDF(lines ...string) pdf {
	var page strings.Builder
	page.WriteString("BT /F1 12 Tf 18 TL 72 770 Td")
	escape := strings.NewReplacer(`\`, `\\`, "(", `\(`, ")", `\)`)
	printable := func(r rune) rune {
		if r < ' ' || r > '~' {
			return '?'
		}
		return r
	}
	for _, line := range lines {
		fmt.Fprintf(&page, " (%s) Tj T*", escape.Replace(strings.Map(printable, line)))
	}
	page.WriteString(" ET")
	objects := []string{
		"<< /Type /Catalog /Pages 2 0 R >>",
		"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
		"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents 4 0 R /Resources << /Font << /F1 5 0 R >> >> >>",
		fmt.Sprintf("<< /Length %d >>\nstream\n%s\nendstream", page.Len(), page.String()),
		"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
	}
	file := []byte("%PDF-1.4\n")
	xref := fmt.Appendf(nil, "xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for n, o := range objects {
		xref = fmt.Appendf(xref, "%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", n+1, o)
	}
	return fmt.Appendf(file, "%strailer\n<< /Size %d /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n", xref, len(objects)+1, len(file))
}
