<doxygenlayout version="1.0">
  <!-- Keeps the tabs that help to find a name, and opens each page with its whole description. -->
  <navindex>
    <tab type="mainpage" title="Start"/>
    <tab type="modules" title="Topics" intro="The public names, by subject:"/>
    <tab type="classindex" title="Classes"/>
    <tab type="namespacemembers" title="Functions and other names" intro="All that is not a class or a macro:"/>
    <tab type="globals" title="Macros" intro="All public macros:"/>
    <tab type="filelist" title="Headers" intro="Each header, with its job:"/>
  </navindex>
  <class>
    <detaileddescription title="Description"/>
    <includes/>
    <memberdecl>
      <publicmethods title="Member functions"/>
      <publicstaticmethods title="Static functions"/>
      <publicattributes title="Fields"/>
      <publicstaticattributes title="Constants"/>
      <nestedclasses/>
      <publictypes title="Types"/>
      <friends title="Operators and other friends"/>
      <membergroups/>
    </memberdecl>
    <memberdef>
      <constructors title="Constructors in detail"/>
      <functions title="Member functions in detail"/>
      <variables title="Fields in detail"/>
      <typedefs title="Types in detail"/>
      <enums title="Enumerations in detail"/>
      <related title="Friends in detail"/>
    </memberdef>
  </class>
  <group>
    <detaileddescription title="Description"/>
    <memberdecl>
      <classes/>
      <defines/>
      <functions/>
      <typedefs title="Type aliases"/>
      <enums/>
      <variables title="Constants"/>
      <concepts/>
      <membergroups/>
    </memberdecl>
    <memberdef>
      <defines title="Macros in detail"/>
      <functions title="Functions in detail"/>
      <typedefs title="Type aliases in detail"/>
      <enums title="Enumerations in detail"/>
      <variables title="Constants in detail"/>
    </memberdef>
  </group>
</doxygenlayout>
