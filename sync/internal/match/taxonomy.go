package match

// A weakness is one row of the taxonomy.
type weakness struct {
	// name is shown to people.
	name string
	// family groups the weaknesses that reporters take for one another.
	family string
	reach  reach
	// cwe lists the CWE numbers that mean this weakness and no other.
	cwe string
	// says lists, between commas, the ways to name the weakness. A way is one or more parts joined by "+", which must
	// all be in the title, or in one sentence, in any order. A part is a phrase, or several with "|" between them.
	// Case, punctuation and endings such as -s, -ed, -ing and -ion do not matter. A word with "$" is in shorthands.
	says string
}

// reach says how much of an application one fix covers.
type reach uint8

const (
	// onePlace is a fault of one route or feature.
	onePlace reach = iota
	// oneFeature is a fault of a flow that has several routes, such as a password reset.
	oneFeature
	// placeOrSite is a fault that some reporters pin to one route, and others to the whole application.
	placeOrSite
	// oneThing is a fault of one secret, file, library or service, by whatever route it was seen.
	oneThing
	// wholeSite is a fault that an application has once.
	wholeSite
	// vague is an effect or a broad heading, which many different faults of one place share.
	vague
)

// Families that the rules know by name.
const (
	familyAccess     = "access"
	familyCSRF       = "csrf"
	familyDisclosure = "disclosure"
	familyCode       = "code"
	familyFiles      = "files"
	familyReset      = "reset"
	familySecret     = "secret"
	familyXSS        = "xss"
)

// Rows that the rules know by name.
const (
	missingAuthentication = "Missing authentication"
	verboseErrors         = "Verbose errors"
)

// umbrellas has, by family, the row for a title that names several of the family's members.
var umbrellas = map[string]string{"headers": "Missing security headers", "cookie": "Insecure cookie attributes"}

// effects are the families whose vague rows may have a cause of any family.
var effects = []string{familyAccess, familyCode, familyDisclosure, "dos", "logic", "takeover"}

// usualCauses has, for an effect, the family that is most often behind it.
var usualCauses = map[string]string{
	"Privilege escalation":  "assignment",
	"Account takeover":      familyReset,
	"Authentication bypass": "query",
	"Passwords in clear":    familyDisclosure,
}

// lookalikes are weaknesses of two families that reporters give as the name of one fault.
var lookalikes = [][2]string{
	{"Mass assignment", "Insecure direct object reference"},
	{"Mass assignment", "Price tampering"},
	{"Race condition", "Replay"},
	{"Debug mode", verboseErrors},
	{"Weak JWT signing key", "Hard-coded secret"},
}

// confused are the families whose members, at one place, are often one fault under two names.
var confused = []string{familyCode, familyXSS, "llm", "path", "query", "xml"}

// loginFamilies are those whose titles say "authentication" for the login.
var loginFamilies = []string{"query", "ldap", "xpath", "rate", "enumeration"}

var shorthands = map[string]string{
	"$missing": "missing|no|lack|without|absent|absence|not|insufficient|inadequate|disabled|unenforced|never|failure|fails|ineffective|omits",
	"$weak":    "weak|insecure|predictable|guessable|trivial|poor|unsafe|crackable|low entropy",
	"$exposed": "exposed|exposure|disclosed|disclosure|leak|leakage|reveals|accessible|public|publicly|returned|readable|available|visible|served|dump",
	"$jwt":     "jwt|json web token|jws|hs256|rs256",
	"$fixed":   "hardcoded|embedded|committed|static|baked",
	"$clear":   "plaintext|plain text|cleartext|clear text|unencrypted",
	"$reset":   "reset|forgot|forgotten|recovery",
	"$otp":     "otp|mfa|2fa|totp|two factor|multi factor|second factor|one time code|one time password|verification code",
	"$llm":     "llm|ai|chatbot|chat bot|assistant|language model|copilot",
	"$others":  "other user|another user|other customer|another customer|any user|arbitrary user|others|other account|another account|any account|other tenant|another tenant|someone else",
}

// taxonomy is in order of precedence, causes before their effects: of the rows that a title names, the first is its weakness.
var taxonomy = []weakness{
	// Injection.
	{"NoSQL injection", "query", onePlace, "943", "nosql injection|nosqli|no sql injection|operator injection, nosql|mongo|mongodb + injection"},
	{"SQL injection", "query", onePlace, "89 564", "sqli|sql injection|union based|union select|stacked queries|hql injection|orm injection, sql|sqlite|mysql|postgresql|mssql + injection|injectable|concatenation|interpolation, sql + arbitrary|raw|direct + execution|executed, order by injection"},
	{"LDAP injection", "ldap", onePlace, "90", "ldap + injection"},
	{"XPath injection", "xpath", onePlace, "643 652", "xpath|xquery + injection"},
	{"XML external entities", "xml", onePlace, "611", "xxe|external entity|xinclude"},
	{"XML entity expansion", "xml", onePlace, "776", "billion laughs|entity expansion|xml bomb"},
	{"XML injection", "xml", onePlace, "91", "xml injection|soap injection|xslt injection"},
	{"Client-side template injection", familyXSS, onePlace, "", "csti|client side template injection"},
	{"Template injection", familyCode, onePlace, "1336", "ssti|template injection"},
	{"Expression injection", familyCode, onePlace, "917", "expression language injection|el injection|ognl|spel|jndi|log4shell"},
	{"Insecure deserialization", familyCode, onePlace, "502", "deserialization|deserialisation|unserialize|object injection|pickle|unpickle|yaml load|gadget chain|deserialize|objectinputstream|readobject"},
	{"Command injection", familyCode, onePlace, "77 78 88", "command injection|shell injection|cmdi|argument injection|os command|shell metacharacter|shell command|shell exec|system command"},
	{"Code injection", familyCode, onePlace, "94 95", "code injection|eval|php injection|server side javascript injection|ssjs|code evaluation"},
	{"Prototype pollution", "prototype", onePlace, "1321", "prototype pollution|class pollution|proto"},
	{"Server-side include injection", familyCode, onePlace, "97", "ssi injection|server side include|esi injection"},
	{"Formula injection", "formula", onePlace, "1236", "csv injection|formula injection|spreadsheet injection"},
	{"Log injection", "log injection", onePlace, "117", "log injection|log forging"},
	{"Mail header injection", "crlf", onePlace, "", "email header injection|mail header injection|smtp injection|smtp header injection"},
	{"Host header injection", "host", oneThing, "644", "host header|x forwarded host|reset poisoning|reset link poisoning"},
	{"CRLF injection", "crlf", onePlace, "93 113", "crlf|response splitting|response header injection|http header injection"},
	{"Request smuggling", "smuggling", wholeSite, "444", "request smuggling|desync|h2c smuggling"},
	{"Cache poisoning", "cache", onePlace, "", "cache poisoning"},
	{"Cache deception", "cache", onePlace, "", "cache deception"},
	{"Parameter pollution", "pollution", onePlace, "235", "parameter pollution|hpp"},

	// Language models.
	{"Prompt injection", "llm", oneFeature, "1427", "prompt injection|jailbreak|instruction override|prompt manipulation"},
	{"System prompt disclosure", "llm", onePlace, "", "system prompt + $exposed|extraction|exfiltration"},
	{"Excessive agency of a model", "llm", oneFeature, "", "excessive agency, $llm + tool abuse|tool call|function calling"},
	{"Poisoned retrieval", "llm", onePlace, "", "rag|knowledge base|training data|embedding + poisoning"},

	// Requests and files on the server.
	{"Server-side request forgery", "ssrf", onePlace, "918", "ssrf|server side request forgery, fetches|retrieves|requests + internal url|arbitrary url|any url|supplied url|controlled url|internal host|internal address|internal service|internal network, arbitrary|server side + outbound request|url fetch"},
	{"Remote file inclusion", "path", onePlace, "", "rfi|remote file inclusion|allow url include, remote url|remote file + included"},
	{"Path traversal", "path", onePlace, "22 23 35 36 73 98 158", "path traversal|directory traversal|lfi|file inclusion|local file inclusion|null byte|dot dot slash|zip slip|tar slip|zipslip|traversal sequence"},
	{"Unrestricted file upload", "upload", oneFeature, "434", "unrestricted|arbitrary|insecure|unvalidated|malicious|dangerous|unsafe + file upload, unrestricted upload|arbitrary upload|insecure upload|webshell|web shell, upload + file type|extension|mime|content type|any file|executable, upload + svg|html|php|magic byte|unrestricted"},
	{"Upload size not limited", "dos", onePlace, "", "upload + size"},

	// The browser.
	{"Cookie without HttpOnly", "cookie", wholeSite, "1004", "httponly|http only flag|http only attribute, cookie + http only"},
	{"Cookie without Secure", "cookie", wholeSite, "614", "secure flag|secure attribute, cookie + secure + $missing"},
	{"Cookie without SameSite", "cookie", wholeSite, "1275", "samesite|same site attribute|same site cookie"},
	{"Insecure cookie attributes", "cookie", wholeSite, "", "cookie + flag|attribute|insecure configuration|misconfiguration, cookie settings|insecure cookie|insecure session cookie"},
	{"Cross-site scripting", familyXSS, onePlace, "79 80 83", "xss|cross site scripting|script injection|javascript injection|innerhtml, unescaped|unencoded|unsanitized|without escaping|without encoding|without sanitization + reflected|rendered|echoed|html, reflects|echoes|stores|renders|executes + script|attacker html|raw html|injected javascript"},
	{"HTML injection", familyXSS, onePlace, "", "html injection|content spoofing|content injection|markup injection|css injection|dom clobbering"},
	{"Cross-site WebSocket hijacking", familyCSRF, oneThing, "1385", "cswsh|websocket hijacking, websocket + origin"},
	{"OAuth without state", "oauth", wholeSite, "", "oauth|oidc|sso|openid + state"},
	{"OAuth redirect not checked", "oauth", wholeSite, "", "oauth|oidc|openid + redirect uri"},
	{"OAuth without PKCE", "oauth", wholeSite, "", "pkce"},
	{"Cross-site request forgery", familyCSRF, placeOrSite, "352", "csrf|xsrf|cross site request forgery|anti forgery|anti csrf|csrf token|anti forgery token"},
	{"Permissive CORS", "cors", wholeSite, "942", "cors|cross origin resource sharing|access control allow origin|origin reflection|cross origin policy, arbitrary origin|any origin + reflected|allowed|trusted"},
	{"JSONP leak", "jsonp", onePlace, "", "jsonp|xssi|cross site script inclusion"},
	{"Unchecked postMessage", "postmessage", onePlace, "", "postmessage|web message"},
	{"Open redirect", "redirect", onePlace, "601", "open redirect|unvalidated redirect|arbitrary redirect|url redirection|external redirect, redirect + allowlist|whitelist|untrusted"},
	{"Reverse tabnabbing", "tabnabbing", wholeSite, "1022", "tabnabbing|noopener"},
	{"Clickjacking", "headers", wholeSite, "1021", "clickjacking|x frame options|frame ancestors|ui redress|frameable|anti framing"},
	{"Weak content security policy", "headers", wholeSite, "", "csp|content security policy"},
	{"Missing HSTS", "headers", wholeSite, "", "hsts|strict transport security"},
	{"MIME sniffing", "headers", wholeSite, "", "x content type options|nosniff|mime sniffing"},
	{"Missing referrer policy", "headers", wholeSite, "", "referrer policy"},
	{"Missing permissions policy", "headers", wholeSite, "", "permissions policy|feature policy"},
	{"Missing XSS filter header", "headers", wholeSite, "", "x xss protection"},
	{"Missing security headers", "headers", wholeSite, "", "security header|hardening header|security response header|security related header|protective header|defensive header"},
	{"Sensitive responses are cached", "caching", wholeSite, "524 525", "cache control|cacheable|browser cache"},
	{"Missing subresource integrity", "sri", wholeSite, "353", "subresource integrity|sri"},
	{"Token in browser storage", "browser storage", wholeSite, "922", "localstorage|sessionstorage|local storage|session storage|web storage|browser storage"},

	// Tokens and sessions.
	{"JWT algorithm confusion", "jwt", wholeSite, "", "algorithm confusion|key confusion|alg confusion|rs256 to hs256, public key + hmac|hs256"},
	{"JWT key header injection", "jwt", wholeSite, "", "$jwt + kid|key id|jku|jwk|x5u"},
	{"JWT with algorithm none", "jwt", wholeSite, "", "alg none|none algorithm|algorithm none|none alg, $jwt + unsigned|none, unsigned token"},
	{"Weak JWT signing key", "jwt", wholeSite, "", "$jwt|token signing + secret|key + $weak|$fixed|default|known|brute force|cracked, $jwt + signing key|signing secret|hmac secret, jwt secret, token + hmac key|signing key + $weak|$fixed"},
	{"JWT signature not verified", "jwt", wholeSite, "347", "$jwt|token + signature + $missing|not verified|not validated|bypass|unverified|invalid|skipped|ignored|fallback|accepted|broken|improper, $jwt + unverified|signature verification|signature validation|verification bypass|jwt validation|jwt verification"},
	{"Reset token can be used again", familyReset, oneFeature, "", "$reset + token|link|code + reuse|reusable|single use|expire|expiry"},
	{"Token does not expire", "session", wholeSite, "", "$jwt|token|session + expiration|expiry|expire|exp|lifetime|timeout|long lived"},
	{"Session survives a password change", "session", wholeSite, "", "session|token|$jwt + password change|password reset + invalidated|revoked|survives|remains valid|persists"},
	{"Session survives logout", "session", wholeSite, "", "logout|signout + $missing|session|token|client side|$jwt, session|token|$jwt + revocation|revoked|invalidation"},
	{"Session fixation", "session", wholeSite, "384", "session fixation, session + regenerated|rotated|renewed"},
	{"Unlimited concurrent sessions", "session", wholeSite, "", "concurrent session|session limit|simultaneous session|concurrent login"},
	{"Predictable session id", "session", wholeSite, "", "session id|session token|session identifier + predictable|sequential|guessable|weak|entropy, predictable|sequential|guessable + session cookie"},
	{"Sensitive data in a JWT", "jwt", wholeSite, "", "$jwt + payload|claim + sensitive|password|pii"},
	{"SAML assertion not verified", "saml", wholeSite, "", "saml + signature|wrapping|assertion|replay|forged"},
	{"Secret in a URL", "url secret", oneThing, "598", "token|credential|password|key|session id|$jwt|sensitive + in url|in the url|query string|url parameter|via url|via get"},

	// Passwords and accounts.
	{"Mass assignment", "assignment", onePlace, "915", "mass assignment|overposting|over posting|autobinding|auto binding|parameter binding, role|isadmin|is admin|admin flag|admin true|admin property + parameter|field|flag|attribute|property|true + manipulation|tampering|supplied|controlled|accepts|registration|signup, self registration|self assigned + admin|role, privileged|protected|internal|server controlled|read only + field|property|attribute + accepts|writable|set|overwrite|persisted"},
	{"Reset secret in the response", familyReset, onePlace, "", "$reset|$otp + token|pin|code|link|otp + exposed|exposure|disclosed|disclosure|leak|leakage|returned|reveals|in response"},
	{"Rate limit bypass", "rate", placeOrSite, "", "rate limit bypass|lockout bypass|throttling bypass, rate limit|lockout|throttling + circumvent|evasion|spoofing|x forwarded for"},
	{"Guessable one-time code", familyReset, oneFeature, "", "$otp + brute force|bruteforce|rate limit|throttling|unthrottled|lockout|guessable|predictable, $reset + token|pin|code|link + $weak|short|digit|entropy|sequential, $reset + pin|code|token|otp + rate limit|throttling|lockout, $reset + brute force|brute forceable|bruteforce"},
	{"Security questions", familyReset, wholeSite, "", "security question|security answer|secret question + $weak|weakness|osint|only"},
	{"CAPTCHA bypass", "captcha", onePlace, "804", "captcha + bypass|reuse|replay|reusable|$weak|$exposed"},
	{"Account enumeration", "enumeration", onePlace, "203 204", "user enumeration|username enumeration|account enumeration|email enumeration|password enumeration|enumerate user|enumerate account|enumerate username|account existence|user existence, user|username|account|email|password + enumeration + login|signin|register|registration|signup|$reset, response discrepancy|observable discrepancy|login oracle, account|user|username|email + whether|which|distinguish|different + exists|registered|unregistered|nonexistent|unknown, valid username|valid email|valid account + $exposed"},
	{"Missing rate limit", "rate", onePlace, "307 799", "rate limit|ratelimit|throttling|unthrottled|lockout|account lockout|brute force|bruteforce|brute forceable|credential stuffing|anti automation|password spraying|password guessing|throttled, attempts|guesses + unlimited|no limit|excessive|unrestricted"},
	{"Second factor bypass", "mfa", oneFeature, "", "$otp + bypass|skipped|reuse|replay"},
	{"No second factor", "mfa", wholeSite, "308", "mfa|2fa|two factor|multi factor + $missing"},
	{"Default credentials", "credentials", placeOrSite, "1392 1393", "default + credential|password|login, weak|guessable + credential|admin password|administrator password, $fixed|seeded + admin|administrator + credential|password|account"},
	{"Weak password hashing", "password storage", wholeSite, "916 759 760", "password + md5|sha1|sha 1|unsalted|salt|weak hash|insecure hash|fast hash"},
	{"Passwords stored in clear", "password storage", wholeSite, "256 257", "password|credential + $clear|unhashed|not hashed|without hashing + stored|storage|storing|database|saved, password + not hashed|without hashing|no password hashing|unhashed, insecure password storage"},
	{"Weak password policy", "password policy", wholeSite, "521", "password policy|password complexity|password strength|password requirement|password length|weak password"},
	{"Change without the current password", "password change", onePlace, "620", "reauthentication|re authentication|current password|old password|existing password|unverified password change"},
	{"Email address not verified", "email verification", onePlace, "", "email verification|email confirmation|unverified email"},

	// Secrets, cryptography and transport.
	{"Hard-coded secret", familySecret, oneThing, "798 321 259", "$fixed + secret|key|credential|password|token, api key|secret key|access key|private key|aws key + $exposed + javascript|bundle|source|apk|client side|repository, default|weak + secret|signing key|encryption key"},
	{"No transport encryption", "transport", wholeSite, "319", "https|tls|ssl|transport encryption + missing|no|without|lack|not enforced|absent, cleartext|plaintext|unencrypted|clear text|plain|insecure + http|transmission|transport|transmitted|traffic|communication|connection|channel, over http|http only server"},
	{"Certificate not checked", "pinning", wholeSite, "295 297", "certificate pinning|ssl pinning|certificate validation|hostname verification|trustmanager"},
	{"Bad certificate", "certificate", oneThing, "298", "certificate + expired|self signed|mismatch|untrusted|invalid"},
	{"Old TLS version", "tls", wholeSite, "", "tls 1.0|tls 1.1|tlsv1|tlsv1.0|tlsv1.1|sslv3|sslv2|poodle, tls|ssl + deprecated|legacy|outdated|obsolete|old"},
	{"Weak cipher suites", "tls", oneThing, "", "cipher suite|weak cipher|sweet32|rc4|3des|weak mac|key exchange"},
	{"Padding oracle", "crypto", onePlace, "", "padding oracle"},
	{"Data stored in clear", "storage", oneThing, "311 312 313", "plaintext|plain text|cleartext|clear text|unencrypted|without encryption|insecure + stored|storage|at rest, sharedpreferences|nsuserdefaults"},
	{"Weak cryptography", "crypto", oneThing, "326 327 328 329", "$weak + encryption|cryptography|cryptographic|crypto|hash, ecb|static iv|md5|sha1"},
	{"Predictable values", "random", oneThing, "330 338 340", "weak|insecure|predictable + random|randomness|prng|rng, predictable|insufficient entropy|math random"},
	{"Timing side channel", "timing", onePlace, "208", "timing attack|timing side channel|constant time|timing oracle"},
	{"Secrets in logs", "logs", oneThing, "532", "password|token|credential|sensitive|secret|pii + in logs|to logs|are logged|is logged|logged in plaintext|logged in cleartext|log file|logcat"},
	{"Insufficient logging", "monitoring", wholeSite, "778", "$missing + audit log|audit trail|monitoring|security logging"},

	// Business logic.
	{"Race condition", "race", onePlace, "362 367", "race condition|race window|toctou|time of check|double spend|concurrent request|spent twice, concurrent|parallel|simultaneous + request"},
	{"Value out of range accepted", "logic", onePlace, "1284", "out of range, negative + amount|quantity|value|number|price|total|rating|payment|transfer|order|count|credit|accepted, amount|quantity|rating + validation|zero|unbounded|uncapped|capped|exceeds"},
	{"Integer overflow", "logic", onePlace, "190 191", "integer overflow|numeric overflow|integer underflow"},
	{"Price tampering", "logic", onePlace, "472", "price|amount|total|exchange rate|conversion rate|discount|fee + tampering|manipulation|client supplied|client controlled|override"},
	{"Replay", "replay", onePlace, "294 837", "replay|idempotency|reuse|reusable|redeemed repeatedly, replayable|double submission, duplicate|repeated + approval|payment|redemption|submission|refund, redeemed|applied|used|claimed|submitted + more than once|multiple times|repeatedly|twice"},
	{"Workflow step skipped", "logic", onePlace, "841", "workflow bypass|step bypass|payment bypass|approval bypass, step|payment|approval + skipped"},
	{"Webhook not verified", "webhook", onePlace, "", "webhook|callback + signature|forged|unsigned|unverified|spoofed|unauthenticated"},

	// GraphQL.
	{"GraphQL introspection", "introspection", wholeSite, "", "introspection, graphql + schema + $exposed"},
	{"GraphQL field suggestions", "introspection", wholeSite, "", "field suggestion"},
	{"GraphQL console exposed", "introspection", wholeSite, "", "graphiql|graphql playground|graphql ide|apollo sandbox"},
	{"GraphQL batching", "query cost", wholeSite, "", "graphql + batching, batch query|query batching"},
	{"GraphQL alias overloading", "query cost", wholeSite, "", "graphql|overloading + alias|aliased"},
	{"GraphQL field duplication", "query cost", wholeSite, "", "field duplication|duplicate field|directive overloading"},
	{"GraphQL circular fragments", "query cost", wholeSite, "", "fragment + circular|cyclic|recursive"},
	{"GraphQL query cost not limited", "query cost", wholeSite, "", "query depth|query complexity|depth limit|query cost, graphql + depth|complexity|nested|circular|recursive|recursion|cost"},

	// What a deployment leaves open.
	{"Debug mode", "debug", wholeSite, "489", "debug mode|debugger|debug console|debug true|debug enabled|debug toolbar|interactive console|development mode|development server|debuggable"},
	{verboseErrors, "errors", placeOrSite, "209 550", "stack trace|stacktrace|traceback|verbose error|detailed error|error message|error handling|unhandled exception|path disclosure, error|exception + $exposed|verbose, raw sql|raw database + $exposed"},
	{"Directory listing", familyFiles, oneThing, "548", "directory listing|directory index|directory browsing|autoindex|browsable|directory access"},
	{"Repository exposed", "repository", wholeSite, "527", "git|svn + $exposed|directory|repository|folder"},
	{"Source maps exposed", "source maps", wholeSite, "", "source map|sourcemap"},
	{"API documentation exposed", "api docs", wholeSite, "", "swagger|openapi|api documentation|api docs|api specification|redoc|wsdl"},
	{"phpinfo exposed", "phpinfo", wholeSite, "", "phpinfo|php info"},
	{"Monitoring endpoint exposed", "monitoring endpoint", oneThing, "", "actuator|heapdump|pprof|server status|prometheus|metrics endpoint"},
	{"Admin interface exposed", "admin", oneThing, "", "obscurity, hidden + admin|administration, admin panel|admin interface|admin console|management interface|management console|phpmyadmin + exposed|exposure|discoverable|internet"},
	{"Sensitive file exposed", familyFiles, oneThing, "530 538 552", "backup|env file|environment file|source code|config file|configuration file|ds store|htpasswd|log file|database dump|database file|robots txt|security txt + $exposed|downloadable"},
	{"Version disclosure", "banner", wholeSite, "", "version disclosure|server banner|version banner|service banner|banner disclosure|banner grabbing|x powered by|server header|fingerprinting|server version|technology disclosure|version information|software version"},
	{"Outdated component", "component", oneThing, "937 1035 1104 1395", "outdated|end of life|eol|unpatched|known vulnerabilities|known cve|vulnerable version|vulnerable dependency|vulnerable library|vulnerable component|unsupported version, vulnerable javascript|vulnerable third party|vulnerable package"},
	{"Dangerous HTTP methods", "methods", wholeSite, "", "trace method|http trace|cross site tracing|dangerous http method|webdav|unnecessary http method"},
	{"Open storage bucket", "bucket", oneThing, "", "bucket|s3|blob storage|firebase + $exposed|open|listable|writable|anonymous"},
	{"Excessive cloud permissions", "iam", oneThing, "250", "iam|service account|assume role|clusterrole + permissive|wildcard|excessive|overprivileged|broad"},
	{"Metadata service v1", "imds", wholeSite, "", "imdsv1|imdsv2"},
	{"Privileged container", "container", oneThing, "", "privileged container|docker socket|container escape|runs as root"},
	{"Subdomain takeover", "subdomain", oneThing, "", "subdomain takeover|dangling"},
	{"DNS zone transfer", "zone", oneThing, "", "zone transfer|axfr"},
	{"Mail can be spoofed", "mail", oneThing, "", "spf|dmarc|dkim|open relay|email spoofing"},
	{"SMB signing not required", "smb", oneThing, "", "smb signing"},
	{"Network service exposed", "service", oneThing, "", "redis|memcached|elasticsearch|mongodb|telnet|snmp|rdp|vnc|smb|nfs|etcd|kubelet|docker api|database port + $exposed|open|unauthenticated|anonymous|without authentication|reachable, anonymous ftp|open port"},
	{"Exported app component", "exported", oneThing, "926 939", "exported activity|exported component|exported provider|exported receiver|exported service|deep link|deeplink"},
	{"Regular expression denial of service", "dos", onePlace, "1333", "redos|catastrophic backtracking|regular expression denial|regex denial, regex|regular expression + dos|denial of service"},
	{"Memory corruption", "memory", onePlace, "119 120 121 122 125 416 787", "buffer overflow|heap overflow|use after free|out of bounds|format string"},

	// Access control comes late, since "unauthenticated" is said of many other faults.
	{"Insecure direct object reference", familyAccess, onePlace, "639 566", "idor|bola|direct object reference|object level authorization|object level authorisation|object level access|horizontal privilege|horizontal access|horizontal authorization|ownership|cross tenant|cross user|cross account|tenant isolation|owner check|membership check|non owner|not own|not belong|belonging to"},
	{"Missing role check", familyAccess, onePlace, "", "bfla|function level|forced browsing|role check|admin check|vertical privilege, non admin|regular user|low privileged|normal user|standard user|ordinary user|any authenticated user + access|can"},
	{missingAuthentication, familyAccess, onePlace, "306", "unauthenticated|anonymous|unprotected|missing authentication|no authentication|without authentication|lacks authentication|lack of authentication|missing auth|no auth|without auth|without login|not require authentication"},
	{"Broken access control", familyAccess, onePlace, "284 285 862 863", "access control|authorization|authorisation|authz|permission check|anyone can|$others"},
	{"Excessive data exposure", familyDisclosure, onePlace, "213", "excessive data|overexposure|over exposure|property level|overfetching|bopla, password|hash|pii + in response|in api response|response leak|response expose"},
	{"Debug data in a response", familyDisclosure, onePlace, "215", "debug + data|info|information|field|metadata|header|output|response"},

	// Effects and broad headings.
	{"Forged JWT", "jwt", vague, "", "$jwt|token forgery|forged token|token manipulation|token tampering"},
	{"Weak password reset", familyReset, vague, "640", "password + $reset"},
	{"Unsafe upload", "upload", vague, "", "file upload"},
	{"File access", "path", vague, "", "arbitrary file|file read|file disclosure|file write"},
	{"Code execution", familyCode, vague, "", "rce|code execution|command execution"},
	{"Flawed business logic", "logic", vague, "840 602 20", "business logic|logic flaw|input validation|client side validation|client side bypass|parameter tampering, $missing|improper + validation"},
	{"Passwords in clear", "password storage", vague, "", "plaintext password|cleartext password|plain text password"},
	{"Authentication bypass", familyAccess, vague, "287 288", "authentication bypass|auth bypass|login bypass|broken authentication"},
	{"Privilege escalation", familyAccess, vague, "269", "privilege escalation|escalate privilege|unauthorized|unauthorised"},
	{"Account takeover", "takeover", vague, "", "account takeover|ato|impersonation|account compromise"},
	{"Denial of service", "dos", vague, "400 770", "denial of service|dos|resource exhaustion|resource consumption|unbounded"},
	{"Information disclosure", familyDisclosure, vague, "200 497", "information disclosure|data exposure|sensitive data|sensitive information|accessible|exposed|exposure|disclosed|disclosure|leak|leakage|reveals"},
}
