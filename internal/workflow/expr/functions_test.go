package expr

import "testing"

func TestNumbers(t *testing.T) {
	expectResults(t, compileCode, [][2]string{
		{`[inputs.n + inputs.half, inputs.n * 2, 1 - 0.5, index * 1.5, 2u + 1, (inputs.n + 1) * 0.5]`, `[7.5,14,0.5,3,3,4]`},
		{`[inputs.n / 2, 6 / 2, int(7 / 2), 7 % 2, 7.5 % 2]`, `[3.5,3,3,1,1.5]`},
		{`[inputs.name == inputs.n, inputs.name != inputs["dry-run"], inputs.name in inputs.list]`, `[false,true,false]`},
		{`[1 == 1.0, index != 2.0, inputs.n > 6.5, 2.0 in range(3), 1.0 in [1], [1] == [1.0], index == null]`, `[true,false,true,true,true,true,false]`},
		{`[steps.build.output.id + 2, 18446744073709551615u - 1]`, `[9007199254740995,18446744073709551614]`},
		{`[inputs.long, string(inputs.long), double(inputs.long) > 1e29, inputs.long == inputs.long]`,
			`[123456789012345678901234567890,"123456789012345678901234567890",true,true]`},
		{`[math.ceil(inputs.n), math.ceil(inputs.n / 2), math.round(2), math.isNaN(1), math.sqrt(4)]`, `[7,4,2,false,2]`},
		{`[math.greatest(inputs.list), math.least(1, 0.5), math.abs(-2)]`, `[3,0.5,2]`},
		{`string(inputs.half + 1)`, `"1.5"`},
		{`index > 1 ? "many" : null`, `"many"`},
	})
}

func TestAbsentValues(t *testing.T) {
	expectResults(t, compileCode, [][2]string{
		{`[inputs.tag, inputs.?tag.orValue("latest"), inputs.tag.orValue(1), has(inputs.tag), "tag" in inputs]`, `[null,"latest",1,false,true]`},
		{`[steps.skipped.output.?a.b.orValue(0), steps.build.output.?regions[1], inputs.list[?9]]`, `[0,"us",null]`},
		{`[failure == null, failure.?reason.orValue("none"), has(failure.reason)]`, `[true,"none",false]`},
		{`[?inputs.?tag, ?inputs.?n, {?"a": inputs.?tag, ?"b": inputs.n}]`, `[7,{"b":7}]`},
		{`[inputs.?tag.or(inputs.?n).value(), inputs.?n.orValue(1 / 0), inputs.?n.or(1 / 0)]`, `[7,7,7]`},
		{`[inputs.?n.optMap(n, n + 1), inputs.?tag.optMap(t, 1), inputs.?list.optFlatMap(l, l.first())]`, `[8,null,3]`},
		{`optional.ofNonZeroValue(event.query).hasValue()`, `false`},
		{`item.a || true`, `true`},
	})
}

func TestHeaderLookupIsCaseInsensitive(t *testing.T) {
	expectResults(t, compileCode, [][2]string{
		{`[event.headers["X-GitHub-Event"], event.headers[?"X-GITHUB-EVENT"], event.?headers.?Host]`, `["push","push","h"]`},
		{`["X-GitHub-Event" in event.headers, has(event.headers.HOST), cel.bind(e, event, e["headers"].Host)]`, `[true,true,"h"]`},
		{`[has(event.body.ref), event.headers]`, `[false,{"host":"h","x-github-event":"push"}]`},
	})
}

func TestListsAndMaps(t *testing.T) {
	expectResults(t, compileCode, [][2]string{
		{`[range(3), range(1, 3), range(5, 0, -2), range(-1), lists.range(2)]`, `[[0,1,2],[1,2],[5,3,1],[],[0,1]]`},
		{`range(9223372036854775805, 9223372036854775807, 5)`, `[9223372036854775805]`},
		{`[inputs.list.sort(), ["bb", "c", "a"].sortBy(s, size(s)), inputs.list.reverse(), inputs.list.slice(1, 2)]`,
			`[[1.5,2,3],["c","a","bb"],[2,1.5,3],[1.5]]`},
		{`[[1, 1.0, "1", [2], [2.0]].distinct(), [[1, [2]], 3].flatten(), [[1, [2]]].flatten(9)]`, `[[1,"1",[2]],[1,[2],3],[1,2]]`},
		{`[sets.contains(inputs.list, [2.0]), sets.contains([1], [2]), sets.intersects([1], [2]), sets.equivalent([1, 1], [1])]`,
			`[true,false,false,true]`},
		{`[inputs.list + ["a"], range(1) + inputs.list, cel.bind(e, [], [e + [1], e + [2]])]`, `[[3,1.5,2,"a"],[0,3,1.5,2],[[1],[2]]]`},
		{`[inputs.list.filter(x, x > 2), inputs.list.exists_one(x, x == 2), inputs.list.all(i, x, i < 3)]`, `[[3],true,true]`},
		{`inputs.list.transformMap(i, x, x * 2)`, `{"0":6,"1":3,"2":4}`},
		{`steps.build.output.regions.transformMapEntry(i, r, {r: i})`, `{"eu":0,"us":1}`},
		{`[type(inputs.list) == list, type(inputs) == map, type(inputs.n) == int, event.query == {}]`, `[true,true,true,true]`},
	})
}

func TestMapsIterateInOrder(t *testing.T) {
	for range 10 {
		expectResults(t, compileCode, [][2]string{
			{`{"c": 1, "a": 2, "d": 3, "b": 4}.map(k, k).join()`, `"abcd"`},
			{`{"c": 1, "a": 2, "d": 3, "b": 4}.transformMap(k, v, -v).transformList(k, v, v)`, `[-2,-4,-1,-3]`},
			{`steps.transformList(name, step, name)`, `["build","build-image","skipped","step-1"]`},
		})
	}
}

func TestText(t *testing.T) {
	expectResults(t, compileCode, [][2]string{
		{`[inputs.name.upperAscii(), size(inputs.name), " a,b ".trim().split(","), "aa".replace("a", "b", 1), "abc".indexOf("c")]`,
			`["ZOë",3,["a","b"],"ba",2]`},
		{`"%s %d %.2f %s".format([inputs.name, inputs.n, inputs.n, inputs.list])`, `"Zoë 7 7.00 [3,1.5,2]"`},
		{`[inputs.name.matches("^Z\\pL+$"), matches("a", "b")]`, `[true,false]`},
		{`[toJSON({"b": 1.0, "a": "<"}), json.encode(steps.build.output.id), fromJSON("[1]")[0]]`, `["{\"a\":\"<\",\"b\":1}","9007199254740993",1]`},
		{`[urlEncode("a b/é&+"), urlDecode("a+b%2F")]`, `["a%20b%2F%C3%A9%26%2B","a b/"]`},
		{`[base64.encode("hi"), base64.encode(b"hi"), base64.decode("aGk=")]`, `["aGk=","aGk=","hi"]`},
		{`[sha256("abc"), sha1(b"abc"), md5("abc"), sha512("abc").substring(0, 16)]`,
			`["ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad","a9993e364706816aba3e25717850c26c9cd0d89d",` +
				`"900150983cd24fb0d6963f7d28e17f72","ddaf35a193617aba"]`},
	})
}

func TestTime(t *testing.T) {
	expectResults(t, compileCode, [][2]string{
		{`[now(), now() + duration("1d12h"), int(now()), timestamp(0)]`, `["2026-03-29T01:30:00Z","2026-03-30T13:30:00Z",1774747800,"1970-01-01T00:00:00Z"]`},
		{`[formatTime(now(), "2006-01-02 15:04"), formatTime(now(), "15:04 MST", "Europe/Paris")]`, `["2026-03-29 01:30","03:30 CEST"]`},
		{`parseTime("02/01/2026 09:00", "02/01/2006 15:04", "America/New_York")`, `"2026-01-02T14:00:00Z"`},
		{`[now().getHours(), now().getHours("Asia/Tokyo"), now().getDate("-02:00"), timestamp("2026-01-01T02:00:00+02:00").getHours()]`, `[1,10,28,0]`},
		{`["90m", "1h", "1h0m5s", "14d", "0s", "10m", "1600ms", "-1d2h"].map(d, duration(d))`, `["1h30m","1h","1h5s","14d","0s","10m","2s","-1d2h"]`},
	})
}
