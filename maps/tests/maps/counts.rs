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

/// Each counter's name, total, and means at 08:00 and 13:00.
fn gist(counts: &Counts) -> Vec<(&str, f64, [Option<f32>; 2])> {
    counts
        .counters
        .iter()
        .map(|counter| (&*counter.name, counter.total, [counter.hourly[8], counter.hourly[13]]))
        .collect()
}

const GIST: [(&str, f64, [Option<f32>; 2]); 2] =
    [("Brücke", 3700.0, [Some(1250.0), Some(1200.0)]), ("Quay", 55.0, [Some(15.0), Some(25.0)])];

/// A file in long form, with its times formatted by a function of the day and the hour.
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

fn read_of(text: &str, kind: Kind) -> Counts {
    let mut columns = Columns::default();
    columns.kind = Some(kind);
    Counts::open(file(text).path(), &columns).unwrap()
}

/// A heading, followed by the rows that `rows` returns for each hour.
fn hours(heading: &str, rows: impl Fn(u32) -> String) -> String {
    (0..24).fold(format!("{heading}\n"), |text, hour| text + &rows(hour) + "\n")
}

#[test]
fn counts_for_longer_periods_are_spread_over_their_hours() {
    let bands = |heading: &str, row: fn(u32, u32) -> String| {
        let band = |(from, to): (u32, u32)| format!("{},{}\n", row(from, to), 1000 * (to - from));
        format!("{heading},count\n{}", [(7, 10), (10, 16), (16, 19)].map(band).concat())
    };
    for text in [
        bands("date,period", |from, to| format!("2024-03-13,{from:02}:00-{to:02}:00")),
        bands("period", |from, to| format!("{from}:00–{}:59", to - 1)),
        bands("time", |from, to| format!("2024-03-13 {from:02}:00-{to:02}:00")),
        bands("start,end", |from, to| format!("2024-03-13 {from}:00,2024-03-13 {to}:00")),
        bands("time,duration_min", |from, to| format!("{from}:00,{}", 60 * (to - from))),
        (0..8).fold("time,count\n".into(), |text, band| text + &format!("{}:00,3000\n", 3 * band)),
    ] {
        assert_eq!(read(&text).unwrap().counters[0].hourly[7..19], [Some(1000.0); 12], "{text}");
    }
}

#[test]
fn daily_totals_are_refused() {
    for time in [" 00:00:00", ",00:00-24:00"] {
        let heading = if time.starts_with(',') { "date,period,count" } else { "date,count" };
        let text = format!("{heading}\n2024-03-01{time},24000\n2024-03-02{time},23000\n");
        assert!(read(&text).unwrap_err().to_string().contains("whole days"), "{text}");
    }
}

#[test]
fn modes_are_kept_apart_and_cyclists_are_left_out() {
    let modes = [("pedestrian", 100), ("car", 500), ("bus", 20), ("bicycle", 200), ("all", 820)];
    let long = hours("time,place,mode,count", |hour| {
        modes.map(|(mode, count)| format!("{hour}:00,A,{mode},{count}")).join("\n")
    });
    let wide = hours("time,place,Pedestrians,Cars,Buses,Cyclists,Total", |hour| {
        format!("{hour}:00,A,100,500,20,200,820")
    });
    for text in [long, wide] {
        assert!(read(&text).unwrap_err().to_string().contains("--counted"));
        for (kind, count) in [(Kind::Person, 100.0), (Kind::Vehicle, 520.0)] {
            let counts = read_of(&text, kind);
            assert_eq!(gist(&counts), [("A", 24.0 * f64::from(count), [Some(count); 2])], "{text}");
        }
    }
    let cyclists = hours("time,cyclists", |hour| format!("{hour}:00,5"));
    assert!(read(cyclists).unwrap_err().to_string().contains("only cyclists"));
}

#[test]
fn a_sum_is_not_added_to_its_parts() {
    for (heading, row, places) in [
        (
            "hour,Path All Users,Walkers Up,Walkers Down,Cyclists Up,Cyclists Down",
            "90,10,20,30,30",
            1,
        ),
        ("hour,Quay,Pier,Mall,Park,Everywhere", "3,4,11,12,30", 4),
        ("hour,Quay,Quay N,Quay S,Pier,Pier N,Pier S", "7,3,4,23,11,12", 2),
    ] {
        let counts = read(hours(heading, |hour| format!("{hour},{row}"))).unwrap();
        assert_eq!((counts.total(), counts.counters.len()), (24.0 * 30.0, places), "{heading}");
    }
    let rows = |hour| ["N,10", "S,20", "both,30"].map(|row| format!("{hour}:00,{row}")).join("\n");
    assert_eq!(read(hours("time,direction,count", rows)).unwrap().total(), 24.0 * 30.0);
}

#[test]
fn the_halves_of_the_day_are_read_in_other_languages_or_refused() {
    let clock = |form: &str, halves: [&str; 2]| {
        read(hours(if form.contains(',') { "time,half,count" } else { "time,count" }, |hour| {
            let time = form.replace('H', &((hour + 11) % 12 + 1).to_string());
            format!("{},{hour}", time.replace('X', halves[hour as usize / 12]))
        }))
    };
    for (form, halves) in [
        ("2024/3/13 X H:00:00", ["上午", "下午"]),
        ("2024年3月13日XH:00", ["午前", "午後"]),
        ("2024-03-13 X H:00", ["오전", "오후"]),
        ("13/03/2024 H:00 X", ["ص", "م"]),
        ("13/03/2024 H:00:00 X", ["a. m.", "p. m."]),
        ("H:00 X", ["π.μ.", "μ.μ."]),
        ("H:00,X", ["AM", "PM"]),
    ] {
        let hourly = clock(form, halves).unwrap().counters[0].hourly;
        assert_eq!(hourly, std::array::from_fn(|hour| Some(hour as f32)), "{form}");
    }
    for form in ["13/03/2024 H:00 X", "2024/3/13 X H:00"] {
        assert!(clock(form, ["SA", "CH"]).unwrap_err().to_string().contains("from 0 to 23"));
    }
}

#[test]
fn who_was_counted_is_read_from_the_heading_and_never_assumed_silently() {
    let counts = |heading: &str| {
        read(hours(&format!("time,{heading}"), |hour| format!("{hour}:00,5"))).unwrap()
    };
    for (headings, kind) in [
        (["Автомобили", "车流量", "traffic_volume", "Kfz"], Kind::Vehicle),
        (["Пешеходы", "歩行者数", "foot traffic", "Pedestrian count"], Kind::Person),
    ] {
        for counts in headings.map(counts) {
            assert_eq!((counts.kind, counts.is_kind_known), (kind, true), "{counts:?}");
        }
    }
    let unknown = counts("Määrä");
    assert!(!unknown.is_kind_known && unknown.warnings[0].contains("--counted"));
}

#[test]
fn places_without_names_are_told_apart_by_their_positions() {
    let rows = |hour| format!("{hour}:00,,220,110,36\n{hour}:00,,25,50,14");
    let counts = read(hours("time,place,x,y,pedestrians", rows)).unwrap();
    let found = counts.counters.iter().map(|it| (it.coordinates.unwrap(), it.total / 24.0));
    assert_eq!(Vec::from_iter(found), [([220.0, 110.0], 36.0), ([25.0, 50.0], 14.0)]);
}
