use std::io::Write;

use throng::Kind;
use throng_maps::{Columns, Counts, MapError};

use crate::support::*;

fn file(bytes: impl AsRef<[u8]>) -> tempfile::NamedTempFile {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    file
}

fn read(bytes: impl AsRef<[u8]>) -> Result<Counts, MapError> {
    Counts::open(file(bytes).path(), &Columns::default())
}

/// Each counter's name, total, and means at 8 and at 13.
fn gist(counts: &Counts) -> Vec<(&str, f64, [Option<f32>; 2])> {
    counts
        .counters
        .iter()
        .map(|counter| (&*counter.name, counter.total, [counter.hourly[8], counter.hourly[13]]))
        .collect()
}

const GIST: [(&str, f64, [Option<f32>; 2]); 2] =
    [("Brücke", 3700.0, [Some(1250.0), Some(1200.0)]), ("Quay", 55.0, [Some(15.0), Some(25.0)])];

/// Long form, with its times spelled by a function of the day and the hour.
fn long(time: impl Fn(u32, u32) -> String) -> String {
    let rows = [
        (13, 8, "Brücke", 1000),
        (13, 8, "Quay", 10),
        (13, 13, "Brücke", 1200),
        (13, 13, "Quay", 25),
        (14, 8, "Brücke", 1500),
        (14, 8, "Quay", 20),
    ];
    rows.iter().fold("time,place,count\n".into(), |text, (day, hour, place, count)| {
        text + &format!("\"{}\",{place},{count}\n", time(*day, *hour))
    })
}

fn plain() -> String {
    long(|day, hour| format!("2024-03-{day} {hour:02}:00"))
}

#[test]
fn every_usual_spelling_of_a_time_reads_alike() {
    let spellings: [fn(u32, u32) -> String; 9] = [
        |day, hour| format!("2024-03-{day}T{hour:02}:00:00.000+01:00"),
        |day, hour| format!("{day}.03.2024 {hour}:00 Uhr"),
        |day, hour| format!("{day}/3/24 {hour}:00"),
        |day, hour| {
            format!("03/{day}/2024 {}:00:00 {}", hour % 12, if hour < 12 { "AM" } else { "PM" })
        },
        |day, hour| format!("Wed, March {day}th, 2024 at {hour}:00"),
        |day, hour| format!("{day}-Mär-24 {hour}h"),
        |day, hour| format!("202403{day}{hour:02}"),
        |day, hour| format!("{}", f64::from(45_351 + day) + f64::from(hour) / 24.0),
        |day, hour| format!("{}", 1_709_164_800 + day * 86_400 + hour * 3600),
    ];
    for spelling in spellings {
        let counts = read(long(spelling)).unwrap();
        assert_eq!(gist(&counts), GIST, "{}", spelling(13, 8));
        assert_eq!(
            counts.span.unwrap(),
            ["2024-03-13T08:00", "2024-03-14T08:00"],
            "{}",
            spelling(13, 8)
        );
    }
}

#[test]
fn a_date_that_reads_two_ways_gives_the_same_curve_and_no_span() {
    let counts = read(long(|day, hour| format!("{}/03/2024 {hour}:00", day - 12))).unwrap();
    assert_eq!((gist(&counts), &counts.span), (GIST.into(), &None));
}

#[test]
fn separators_encodings_titles_and_order_make_no_difference() {
    let text = plain();
    let (heading, rows) = text.split_once('\n').unwrap();
    let reversed = Vec::from_iter(rows.lines().rev()).join("\n");
    let utf16 = Vec::from_iter(
        "\u{feff}"
            .encode_utf16()
            .chain(text.replace(',', "\t").encode_utf16())
            .flat_map(u16::to_le_bytes),
    );
    for bytes in [
        text.replace(',', ";").replace("1500", "1.500").replace('\n', "\r\n").into_bytes(),
        text.replace(',', ";").replace("0\n", "0,0\n").into_bytes(),
        text.replace("1500", "\"1,500\"").replace('\n', "\r").into_bytes(),
        format!("sep=|\n{}", text.replace(',', " | ")).into_bytes(),
        format!("Footfall by hour,,\nExported,2024-04-01 09:00,\n,,\n{heading}\n{reversed}\n\nTotal,,3755\n").into_bytes(),
        text.chars().map(|character| character as u8).collect(),
        text.replacen("Quay", "\u{a0}Quay\0", 1).into_bytes(),
        utf16,
    ] {
        assert_eq!(gist(&read(&bytes).unwrap()), GIST, "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn wide_forms_and_split_rows_read_like_the_long_form() {
    let hours = Vec::from_iter((8..14).map(|hour| format!("{hour}:00-{}:00", hour + 1))).join(",");
    for text in [
        "Date,Hour,Brücke,Quay,Total\n13/03/2024,8,1000,10,1010\n13/03/2024,13,1200,25,1225\n14/03/2024,8,1500,20,1520\n14/03/2024,13,-1,n/a,0\n".into(),
        "Year,Month,Day,Time,Quay,Brücke\n2024,March,13,8 am,10,1000\n2024,March,13,1 pm,25,1200\n2024,March,14,8 am,20,1500\n".into(),
        format!("Site,Date,{hours}\nBrücke,2024-03-13,1000,,,,,1200\nBrücke,2024-03-14,1500\nQuay,2024-03-13,10,,,,,25\nQuay,2024-03-14,20\n"),
        plain().replace("count", "count,direction").replace("1000", "400,N\n2024-03-13 08:00,Brücke,600,S"),
    ] {
        assert_eq!(gist(&read(&text).unwrap()), GIST, "{text}");
    }
}

#[test]
fn a_repeated_hour_counts_once_but_the_hour_that_clocks_repeat_counts_twice() {
    let counts = read("time,weather,vehicles\n2024-10-27T02:00+02:00,mist,30\n2024-10-27T02:00+02:00,rain,30\n2024-10-27T02:00+01:00,rain,10\n2024-10-27T03:00+01:00,rain,\n").unwrap();
    assert_eq!(
        (counts.total(), counts.repeated, counts.missing, counts.kind),
        (40.0, 1, 1, Kind::Vehicle)
    );
    assert_eq!(counts.counters[0].hourly[2..4], [Some(20.0), None]);
}

#[test]
fn quarter_hours_are_scaled_to_the_hour() {
    let counts =
        read("time,count\n08:00,10\n08:15,20\n08:30,30\n08:45,40\n09:00,5\n09:15,5\n").unwrap();
    assert_eq!(counts.counters[0].hourly[8..10], [Some(100.0), Some(20.0)]);
}

#[test]
fn an_ambiguous_count_column_is_refused_with_the_candidates_and_the_flag() {
    let text =
        file("time,place,north,south\n2024-03-13 08:00,Quay,4,5\n2024-03-13 09:00,Quay,6,7\n");
    let mut columns = Columns::default();
    let error = Counts::open(text.path(), &columns).unwrap_err().to_string();
    assert!(error.contains("\"north\", \"south\"") && error.contains("--count-column"), "{error}");
    for (name, total) in [("South", 12.0), ("north", 22.0)] {
        columns.counts.push(name.into());
        assert_eq!(Counts::open(text.path(), &columns).unwrap().total(), total);
    }
}

#[test]
fn counters_are_placed_by_their_own_columns_or_by_a_file_of_places() {
    let own = read("time;site;geo;count\n2024-03-13 08:00;Quay;49.5, 9.25;4\n").unwrap();
    assert_eq!(own.counters[0].coordinates, Some([9.25, 49.5]));
    let mut counts = read(plain()).unwrap();
    counts
        .locate(file("Our counters\nid;label;Lat;Lon\n1;QUAY;49,125;-9,5\n2;Pier;1;1\n").path())
        .unwrap();
    assert_eq!(
        Vec::from_iter(counts.counters.iter().map(|counter| counter.coordinates)),
        [None, Some([-9.5, 49.125])]
    );
}

#[test]
fn a_bad_file_gets_an_error_that_names_the_cause() {
    let error = |text: &str| read(text).unwrap_err().fault.to_string();
    assert!(
        error(&plain().replacen("03-14", "03-41", 1))
            .starts_with("line 6: \"2024-03-41 08:00\" is not a date")
    );
    assert!(error("date,count\n2024-03-13,5\n").starts_with("no column has the hour"));
    assert!(
        error("2024-03-13 08:00,5\n2024-03-13 09:00,6\n")
            .starts_with("no row has the columns' headings")
    );
    assert!(error("PK\u{3}\u{4}").contains("a spreadsheet can save one"));
    assert!(error(&"a,".repeat(20_000)).contains("16,384 columns"));
}

#[test]
fn damaged_counts_never_panic() {
    let (whole, mut random) = (std::fs::read(fixture("counts.csv")).unwrap(), Random(3));
    let mut read_anyway = 0;
    for _ in 0..400 {
        let mut damaged = whole[..1 + random.below(400)].to_vec();
        for _ in 0..random.below(5) {
            let place = random.below(damaged.len());
            damaged[place] = b"0129:-+.,;\"\n /hT\xe4"[random.below(17)];
        }
        read_anyway += usize::from(read(damaged).is_ok());
    }
    assert!((40..360).contains(&read_anyway), "{read_anyway}");
}
