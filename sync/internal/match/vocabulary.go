package match

// filler has the words that say nothing of where a fault is: grammar, and the words of every report.
const filler = `a an the of to in on at by for from with without via through and or but not no is are was were be been being has have had
	it its this that these those which who when where while as if than then so such into onto over under due per all any each every both
	can could may might will would should must do does did also only even still just more most other another own their them they there s
	using use used allow enable permit let lead result cause make grant give get gets got include including affect across after before within between
	vulnerability vulnerable weakness flaw issue bug finding risk attack attacker exploit exploitable exploitation confirmed possible potential
	critical high medium low severe severity security insecure unsafe improper incorrect insufficient inadequate missing lack broken weak
	application app web website site system server client side backend frontend api rest endpoint route path url uri page form field
	function functionality feature module component mechanism handler process flow interface parameter param input value box bar
	request response http https header body json query based type multiple several various full complete entire arbitrary direct directly
	sensitive data info information detail content unauthenticated authenticated unauthorized unauthorised remote public publicly
	access accessible injection inject manipulation tampering abuse error time classic stored persistent reflected dom payload crafted malicious
	validation validate sanitization sanitize unsanitized unvalidated unescaped check control controlled supplied protection enforcement enforce
	misconfiguration misconfigured production enabled present found detected identified observed accept
	id identifier user database db cwe owasp authentication auth
	graphql mutation resolver operation argument workflow logic business management handling processing
	library dependency version utility tool whether anyone
	open susceptible prone suffer contain exist occur discovered reported injectable unprotected unrestricted unlimited unchecked
	absent absence fail failure never properly implemented globally verbatim raw band oob
	successful successfully screen section logged caller someone anybody against during about because different distinct prevent trigger`

// effectWords are filler too. They name a technique, or what an attacker gains.
const effectWords = `blind boolean union stacked bypass exposure expose disclosure disclose leak leakage reveal return
	exfiltration extraction theft steal compromise takeover escalation privilege execution hijacking dump rce`

// synonyms has a line for each set of words that name one feature. The first stands for the rest.
const synonyms = `login signin logon
	register registration signup enrol enroll enrollment
	logout signout
	reset forgot forgotten recovery recover
	admin administrator administration administrative
	image picture photo avatar img pic
	cart basket
	password passwd pwd
	config configuration
	search searching lookup
	delete deletion remove removal destroy
	update edit editor modify modification change
	create creation add new
	view viewer read retrieve retrieval show
	test tester
	import importer
	export exporter
	upload uploader
	document doc
	message msg
	email mail
	otp mfa 2fa totp
	chat chatbot
	sql sqli
	idor bola
	transfer transferring transferred
	submit submission
	approve approval
	cancel cancellation cancelling cancelled
	redeem redemption
	verify verification
	pay payment
	organization organisation org`

// features are the meanings that say where a fault is, even while they help to name it.
var features = []string{"login", "register", "reset"}

// compounds are written as one word or two.
var compounds = map[string][]string{"sign": {"in", "up", "out"}, "log": {"in", "out"}, "hard": {"coded"}}

// consequences are the words after which a title tells what a fault leads to.
const consequences = `allow enable enabling lead leading result permit let grant cause yield escalate chained`

// These verbs start a remark in a title, and a locative ends it.
const (
	auxiliaries = `is are was were can could may has have does do`
	effectVerbs = `expose disclose leak reveal return dump give steal reach pass execute run accept trust reflect render
		bypass compromise inflate reduce overwrite`
	locatives = `in on at via through into within during when`
)

// loginWords place an injection, or guessing, in the login if the title names no other place.
const loginWords = `login authentication auth lockout stuffing spraying credential`

// conjunctions join the faults, or the places, of a bundle.
const conjunctions = `and plus`

// plurals mark a title that covers several places.
const plurals = `multiple several various numerous across systemic widespread`

// places mark a title that covers several places if they are in the plural.
const places = `endpoint api route page form mutation resolver secret library dependency component`

// owners are those whose data an access check keeps apart.
const owners = `user account customer tenant organization organisation`

// These stand beside the name of a parameter, and of a GraphQL operation.
const (
	parameterWords = `parameter param field argument`
	operationWords = `mutation query resolver subscription operation`
)

// Verbs tell reading from writing where no HTTP method does.
const (
	readVerbs   = `read view disclose disclosure expose exposure leak download list retrieve retrieval see`
	writeVerbs  = `write update edit modify modification change overwrite create creation tamper cancel approve`
	deleteVerbs = `delete deletion remove removal`
)

// Kinds of cross-site scripting. Reporters call one fault both reflected and DOM-based.
const (
	storedWords    = `stored persistent`
	reflectedWords = `reflected reflective`
)
