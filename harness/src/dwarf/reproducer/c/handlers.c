void handle_error(char name, Dwarf_Error *report, Dwarf_Ptr errarg) {
    see_error(report);
    see(" to handler %c with %lld\n", name, (long long)(size_t)errarg);
}

void handler_a(Dwarf_Error report, Dwarf_Ptr errarg) { handle_error('a', &report, errarg); }

void handler_b(Dwarf_Error report, Dwarf_Ptr errarg) { handle_error('b', &report, errarg); }

void previous(Dwarf_Handler handler) {
    if (handler == handler_a || handler == handler_b)
        see("previous %c\n", handler == handler_a ? 'a' : 'b');
    else
        see(handler ? "breach unknown_handler\n" : "previous null\n");
}

void message(Dwarf_Error *report) {
    const char *given = dwarf_errmsg_(report);
    see(report && given == report->err_msg ? "message in the buffer: " : "message: ");
    see_text(given ? given : "null", (size_t)-1);
    see("\n");
}
