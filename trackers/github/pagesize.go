package github

import (
	"net/url"
	"strconv"
)

// A hundred long issues or comments are over the client's limit for a reply. Such a stretch of a list
// is read in pages of a tenth of the size.
const (
	fullPage   = 100
	pageFactor = 10
	// smallReply is the size in bytes below which the next page can be larger again.
	smallReply = 1 << 20
)

// pageSize returns how many items an address asks for, or 0 if it does not say.
func pageSize(address string) int {
	target, err := url.Parse(address)
	if err != nil {
		return 0
	}
	size, _ := strconv.Atoi(target.Query().Get("per_page"))
	return size
}

// resize returns the address of a page of another size that starts with the same item. It reports false if there is none.
func resize(address string, size int) (string, bool) {
	target, err := url.Parse(address)
	if err != nil || size < 1 || size > fullPage {
		return "", false
	}
	query := target.Query()
	if number, _ := strconv.Atoi(query.Get("page")); number > 1 && !query.Has("after") {
		skipped := (number - 1) * pageSize(address)
		if skipped%size != 0 {
			return "", false
		}
		query.Set("page", strconv.Itoa(skipped/size+1))
	}
	query.Set("per_page", strconv.Itoa(size))
	target.RawQuery = query.Encode()
	return target.String(), true
}
